# Nothing to tune: boosted trees and linear models, blended.
_target_: clinrisk_cli.models.auto.Auto
trees: 2000 # at most, a member
patience: 60 # trees without a better held-out loss before stopping
learning_rate: 0.03 # with up to 10,000 training rows; it grows with their cube root
folds: 4 # a patient stays in one fold
held_rows: 20000 # folds are held out in turn until they and the validation rows come to this many
