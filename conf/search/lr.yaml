defaults:
  - ranges
  - _self_

model: lr
space:
  model:
    count_penalty: tag(log,interval(0.1,10000))  # for a number; for classes it finds its own ridge
    scaling: choice(standard,rank,minmax)
