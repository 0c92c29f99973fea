# Test on the last period; train on the labels that were settled before it.
_target_: clinrisk_cli.cohort.splits.in_time
origins: 1
train_periods: ${if_paper:1,null}  # null: all earlier ones
test: 0.2  # where index times follow no calendar, the share of examples that makes a period
validation: 0.1  # share of the training patients
