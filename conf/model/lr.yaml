# Least squares for a number, logistic regression for classes.
_target_: clinrisk_cli.models.linear.LinearModel
penalty: 1.0 # a mild ridge, in units of one example; in least squares, on the counts alone
scaling: standard # standard, rank or minmax
