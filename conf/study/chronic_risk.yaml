# @package _global_
# Which chronic risk group, from two years of drugs? After Hijosa-Guzmán et al. (2024).
defaults:
  - override /cohort: adults
  - override /period: month
  - override /inputs: drugs
  - override /target: risk_group
  - override /split: trajectory
  - override /model: gru
  - override /extras: risk_groups

history: 24
cost_sensitive: true
shap:
  examples: 50  # each has ten outputs to explain
