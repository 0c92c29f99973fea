# @package _global_
# Which chronic risk group, from two years of drugs? After Hijosa-Guzmán et al. (2024).
defaults:
  - override /cohort: adults
  - override /period: month
  - override /inputs: drugs
  - override /target: risk_group
  - override /split: trajectory
  - override /model: gru

history: 24
cost_sensitive: true
shap:
  examples: 100  # each has ten outputs to explain
extras:
  drug_profiles:
    _target_: clinrisk_cli.report.extras.profiles
    year: ${inputs.selection.year}
    window: ${inputs.selection.window}
  level_flows:
    _target_: clinrisk_cli.report.extras.level_flows
  worsening:
    _target_: clinrisk_cli.report.extras.worsening
