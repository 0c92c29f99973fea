defaults:
  - ranges
  - _self_

model: lasso
space:
  model:
    scaling: choice(standard,rank,minmax)  # it finds its own penalty
