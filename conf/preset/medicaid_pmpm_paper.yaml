# @package _global_
defaults:
  - override /cohort: paper
  - override /features: paper
  - override /split: rolling
