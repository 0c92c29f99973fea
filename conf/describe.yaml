defaults:
  - _self_
  - experiment
