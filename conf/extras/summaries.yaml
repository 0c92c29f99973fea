# The classes and the static inputs in numbers, and which metrics are safe to pass on.
classes:
  _target_: clinrisk_cli.report.summaries.classes
static_inputs:
  _target_: clinrisk_cli.report.summaries.static_inputs
shareable:
  _target_: clinrisk_cli.report.summaries.shareable
