# `train -m`. All other words go to its jobs.
defaults:
  - reading
  - _self_
  - search: null

metric: null  # to rank by; null: r2 for a number, auroc for classes
