# @package _global_
defaults:
  - override /features: paper
  - override /imputer: autoencoder
  - override /sampler: smoteenn
  - override /extras: imputers

costs: [200, 50, 10]
cost_sensitive: true
