defaults:
  - ranges
  - _self_

model: lasso
trials: 6
space:
  model:
    scaling: choice(standard,rank,minmax)  # it finds its own penalty
