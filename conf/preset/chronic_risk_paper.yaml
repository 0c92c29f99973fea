# @package _global_
defaults:
  - override /features: paper
