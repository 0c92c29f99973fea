# @package _global_
# Undersampling suits the networks; it costs trees accuracy.
defaults:
  - override /sampler: undersample
