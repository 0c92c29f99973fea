defaults:
  - _network
  - _self_

model: rnn_lr
space:
  model:
    layers: choice(1,2,4,8)
    width: choice(16,32,64)
