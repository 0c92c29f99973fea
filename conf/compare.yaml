defaults:
  - reading
  - _self_

runs: {}  # the folders, which are given as plain words
metric: null  # to rank by; null: r2 for a number, auroc for classes
