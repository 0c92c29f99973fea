# log10(PMPM + 1).
_target_: clinrisk_cli.cohort.cost.cost_examples
scale: log
