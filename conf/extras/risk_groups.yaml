# More outputs for chronic risk.
drug_profiles:
  _target_: clinrisk_cli.report.extras.profiles
  year: ${inputs.selection.year}
  window: ${inputs.selection.window}
  decay: ${inputs.selection.decay}
level_flows:
  _target_: clinrisk_cli.report.extras.level_flows
worsening:
  _target_: clinrisk_cli.report.extras.worsening
