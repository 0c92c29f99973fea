# What the commands that apply a saved model share. Without dataset=, the model's own is read.
defaults:
  - reading
  - _self_
  - dataset: null

run: ???  # a folder that `train` wrote, or its model/
trust: false  # true lets the model import code that is not clinrisk's, such as your own estimator
