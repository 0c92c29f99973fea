# Least squares for a number, logistic regression for classes.
_target_: clinrisk_cli.models.linear.LinearModel
count_penalty: 1.0 # least squares: a mild ridge on the counts alone, in units of one example
class_penalties: [1000, 300, 100, 30, 10, 1] # logistic: ridges to try on the validation rows
scaling: standard # standard, rank or minmax
floor: ${if_paper:false,true} # predict no number below 0, where no training label is
