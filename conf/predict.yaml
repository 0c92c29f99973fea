defaults:
  - scoring
  - _self_

top: null  # list only this many
exclude: null  # a file of patient ids to leave out
reasons: 3  # a patient
reasons_for: 20000  # the first patients of the list, since reasons take most of the time; null: all
batch: 200000  # patients whose inputs are built at once: one shard
