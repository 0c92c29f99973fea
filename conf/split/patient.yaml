# Random patients, with all their examples, in the same class shares on each side.
_target_: clinrisk_cli.cohort.splits.at_random
by_patient: true
strata: null
test: 0.2
validation: 0.2  # share of the other patients
folds: 1  # more keep the test rows, and validate on other patients in turn
