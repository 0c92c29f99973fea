defaults:
  - _network
  - _self_

model: retain
space:
  model:
    width: choice(32,64,128,256)
