# @package _global_
# MEPS has no drugs: specialties and services stand in for them.
inputs:
  blocks:
    drugs:
      kinds: [other]
