# @package _global_
# The levels are settings, which `emergency` would name. Visits are dated by month alone.
inputs:
  blocks:
    visit:
      flags: []
      country: null
