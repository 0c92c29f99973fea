# Hold out a site.
_target_: clinrisk_cli.cohort.splits.by_site
column: region  # a field of the patients, or `provider` for an index discharge
held_out: null  # a site or a list of them; null: each in turn
validation: 0.2
