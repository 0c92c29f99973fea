defaults:
  - ranges
  - _self_

model: mmcbr
space:
  model:
    neighbours: choice(10,25,50,100,200)
    recency: interval(0.3,1)
    static_weight: tag(log,interval(0.1,10))
