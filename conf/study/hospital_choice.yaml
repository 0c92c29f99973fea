# @package _global_
# Which level of provider will a patient choose? After Chen et al. (2020).
defaults:
  - override /cohort: everyone
  - override /inputs: visits
  - override /target: hospital_level
  - override /split: patient
  - override /model: ae_dnn

history: 1
