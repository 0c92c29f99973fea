defaults:
  - reading
  - _self_

clear: false  # true: remove all that no run is using
