# @package _global_
defaults:
  - override /features: rich
