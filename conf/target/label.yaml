# Any outcome. Without `index` and `outcome` it is read from the dataset's labels table.
# Events are picked by any of: codes, source, setting, value.
_target_: clinrisk_cli.cohort.outcome.outcome_examples
kind: auto  # auto, classes or number

index:  # give one
  first: null  # each patient's first such event
  every: null  # each such event
  admission: null  # the start of each stay made of such events
  discharge: null  # the end of the day of each live discharge from such a stay
  hour: null  # this hour of elapsed time
window: null  # from the index event to the index time, such as 3days; its events are inputs
gap: null  # from the index time to the horizon
horizon: null  # how long the outcome is looked for, such as 30days; `stay` for the rest of the stay
outcome: null  # the events that make a case
classes: null  # in its place, events by class name; the first to happen gives the class
coverage_before: null  # unbroken coverage that must precede the index time, such as 1year
exclude_earlier: true  # drop those who had the outcome before the horizon
elapsed: ${oc.select:dataset.elapsed,null}
