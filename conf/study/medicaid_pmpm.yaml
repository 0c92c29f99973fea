# @package _global_
# Who will cost most next period? After Yang et al. (2018).
defaults:
  - override /cohort: enrolled
  - override /period: quarter
  - override /inputs: cost
  - override /target: pmpm
  - override /split: temporal
  - override /model: gbm

history: 4
