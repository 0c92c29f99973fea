defaults:
  - _network
  - _self_

model: gru_age
space:
  model:
    width: choice(32,64,128,256)
