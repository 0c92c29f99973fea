# Gradient-boosted trees (LightGBM).
_target_: clinrisk_cli.models.gbm.GradientBoosting
trees: 1000 # at most
patience: 60 # trees without a better held-out loss before stopping

# The grid. One rate and one depth skip the search.
learning_rates: [0.03, 0.06]
depths: [4, 7]
folds: 5 # a patient stays in one fold
search_rows: 10000 # with more training rows, the search uses a seeded sample of patients

leaves: 31 # at most, a tree
leaf_rows: 30 # at least; fewer when there are under 20 times as many training rows
l2: 10.0
row_share: 0.8 # of the rows, a tree
column_share: 0.2 # of the columns, a tree (a split, where most are counts); at least 10 columns
extra_trees: null # true tries one random threshold a column; null: where over 100 columns, and most, are not counts
bins: 63
contributions: shap # shap (TreeSHAP), or gain (each leaf's value shared among its splits by gain)
