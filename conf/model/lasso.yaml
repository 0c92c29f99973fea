# Least squares, or logistic regression for classes, with an L1 penalty chosen by cross-validation.
_target_: clinrisk_cli.models.lasso.Lasso
folds: 10 # a patient stays in one fold
penalties: 41 # how many to try, evenly spaced in logs; the search ends once the loss is rising
smallest_penalty: 1.0e-4 # as a share of the penalty that removes every input
scaling: standard # standard, rank or minmax
floor: ${if_paper:false,true} # predict no number below 0, where no training label is
