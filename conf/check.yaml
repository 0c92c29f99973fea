defaults:
  - reading
  - dataset: simulated
  - _self_
