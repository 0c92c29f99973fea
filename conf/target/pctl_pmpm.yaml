# The percentile of PMPM within the period, from 0 to 1; high is costly.
_target_: clinrisk_cli.cohort.cost.cost_examples
scale: percentile
