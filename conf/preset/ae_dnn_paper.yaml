# @package model
defaults:
  - dnn_paper
  - _self_

fine_tune: false
