# Each patient's part, as train, validation or test.
_target_: clinrisk_cli.cohort.splits.as_given
path: null  # a file whose first column is the patient's id; null: the dataset's own splits
column: split
validation: 0.2  # share of the training patients, if none is given for validation
