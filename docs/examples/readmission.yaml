# Another admission within 30 days of a live discharge.
defaults:
  - outcome
  - override /dataset: desynpuf

target:
  index:
    discharge: {setting: inpatient}
  horizon: 30days
  outcome: {setting: inpatient}
  exclude_earlier: false  # every stay counts, not only a patient's first
