defaults:
  - experiment
