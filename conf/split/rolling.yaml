# The split in time, repeated for each of the last periods.
defaults:
  - temporal
  - _self_

origins: 3
