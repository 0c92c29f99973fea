defaults:
  - _network
  - _self_

model: ae_dnn
space:
  model:
    encoder: choice([500,250,100],[256,64])
    hidden: choice([100],[100,100,100])
