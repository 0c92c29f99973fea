defaults:
  - _network
  - _self_

model: dnn
space:
  model:
    hidden: choice([100],[100,100,100],[256,128])
