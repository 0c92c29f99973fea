# Case-based reasoning: the nearest training cases vote. The saved model holds those cases.
_target_: clinrisk_cli.models.mmcbr.Mmcbr
neighbours: 50
recency: 0.8 # a step's weight in the distance, as a share of the next step's
static_weight: 1.0 # of a static field; the latest step has 1
cases: 20000 # at most; with more training rows, a seeded sample
scaling: rank # standard, rank or minmax
