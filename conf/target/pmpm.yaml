# Dollars per covered month.
_target_: clinrisk_cli.cohort.cost.cost_examples
scale: dollars
