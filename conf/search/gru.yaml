defaults:
  - _network
  - _self_

model: gru
space:
  model:
    width: choice(32,64,128,256)
