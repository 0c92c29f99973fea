defaults:
  - applying
  - _self_

as_of: null  # null: the day after the data end
rank_by: null  # a class whose probability is the score; null: the risk of any class but the first
