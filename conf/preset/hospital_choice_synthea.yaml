# @package _global_
# The levels are classes of encounter, which `emergency` would name.
inputs:
  blocks:
    visit:
      flags: []
