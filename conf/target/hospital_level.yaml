# The level of each visit's provider.
_target_: clinrisk_cli.cohort.visits.visit_examples
