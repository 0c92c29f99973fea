defaults:
  - ranges
  - _self_

model: gbm
space:
  model:
    learning_rates: choice([0.015],[0.03],[0.06])
    depths: choice([3],[4],[6],[8],[12])
    leaves: choice(7,15,31,63)
    leaf_rows: choice(10,30,100,300)
    l2: tag(log,interval(0.1,300))
    row_share: interval(0.5,1)
    column_share: tag(log,interval(0.05,1))
