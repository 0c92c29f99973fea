# More outputs for chronic risk.
defaults:
  - summaries
  - _self_

drug_profiles:
  _target_: clinrisk_cli.report.extras.profiles
  year: ${oc.select:inputs.selection.year,12}
  window: ${oc.select:inputs.selection.window,1}
  decay: ${oc.select:inputs.selection.decay,null}
level_flows:
  _target_: clinrisk_cli.report.extras.level_flows
worsening:
  _target_: clinrisk_cli.report.extras.worsening
