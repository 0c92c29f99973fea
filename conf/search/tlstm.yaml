defaults:
  - _network
  - _self_

model: tlstm
space:
  model:
    width: choice(32,64,128)
