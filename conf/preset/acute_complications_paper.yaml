# @package _global_
defaults:
  - override /period: day
  - override /features: paper
  - override /imputer: autoencoder
  - override /sampler: smoteenn
  - override /extras: imputers

period:
  length: 1
history: 3
costs: [200, 50, 10]
cost_sensitive: true
