defaults:
  - scoring
  - _self_

top: null  # list only this many
exclude: null  # a file of patient ids to leave out
reasons: 3  # a patient
batch: 200000  # patients whose inputs are in memory at once
