# @package _global_
# Death in hospital, from all of the first 48 hours.
defaults:
  - override /period: hour
  - override /features: standard

period:
  length: 4
history: 12
