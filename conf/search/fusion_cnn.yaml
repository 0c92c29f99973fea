defaults:
  - _network
  - _self_

model: fusion_cnn
space:
  model:
    width: choice(32,64,128)
    similarity_weight: interval(0,0.5)
