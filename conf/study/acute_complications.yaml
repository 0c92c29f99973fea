# @package _global_
# Who will develop a rare complication, from the labs of the first days?
defaults:
  - override /cohort: everyone
  - override /period: day
  - override /inputs: clinical
  - override /features: paper
  - override /target: complication
  - override /split: patient
  - override /model: rnn_lr

history: 3
