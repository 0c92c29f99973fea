# Whether PMPM is in the period's top tenth.
_target_: clinrisk_cli.cohort.cost.cost_examples
scale: percentile
top: true
