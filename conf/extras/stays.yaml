# `summaries`, and the length of stay by class and sex.
defaults:
  - summaries
  - _self_

stay_lengths:
  _target_: clinrisk_cli.report.summaries.stay_lengths
  events: {setting: [inpatient]}
