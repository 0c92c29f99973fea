defaults:
  - ranges
  - _self_

space:
  model:
    learning_rate: tag(log,interval(0.0003,0.01))
    weight_decay: tag(log,interval(0.001,1))
    dropout: interval(0,0.6)
