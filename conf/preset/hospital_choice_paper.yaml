# @package _global_
# The published set-up, which leaks.
defaults:
  - override /features: paper
  - override /split: random
  - override /sampler: undersample
