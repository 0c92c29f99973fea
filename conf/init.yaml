defaults:
  - reading
  - _self_

dataset:
  path: ???  # the folder of extracts
