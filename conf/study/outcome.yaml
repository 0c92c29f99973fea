# @package _global_
# Your own question: any yes/no, class or numeric outcome.
defaults:
  - override /cohort: everyone
  - override /period: quarter
  - override /inputs: clinical
  - override /target: label
  - override /split: patient
  - override /model: gbm

history: 4
calibrate: true
