defaults:
  - applying
  - _self_

since: null  # the first index time to use; null: for calendar periods, those after the model's own
recalibrate: 0.0  # share of patients on whom to refit slope and intercept; they are not tested
