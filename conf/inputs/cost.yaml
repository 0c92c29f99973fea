# What each option of `features` means for cost, as blocks of features.
sets:
  cost_only: [past_target]
  paper: [past_target, demographics, codes]
  standard: [past_cost, patient_fields, all_codes, settings]
  rich: [past_cost, patient_fields, all_codes, settings, cost_pattern, use, groups, recent]

blocks:
  past_target:
    _target_: clinrisk_cli.features.cost.past_cost
    scale: ${oc.select:target.scale,log}
    detail: false
  past_cost:
    _target_: clinrisk_cli.features.cost.past_cost
    scale: ${..past_target.scale}
    detail: true
  demographics:
    _target_: clinrisk_cli.features.patients.patient_fields
    only: [sex, race, disabled]
  patient_fields:
    _target_: clinrisk_cli.features.patients.patient_fields
  codes:
    _target_: clinrisk_cli.features.codes.code_counts
    kinds: [diagnosis, procedure, drug]
  all_codes:
    _target_: clinrisk_cli.features.codes.code_counts
    kinds: [diagnosis, procedure, drug, other]
  settings:
    _target_: clinrisk_cli.features.codes.setting_counts
  cost_pattern:
    _target_: clinrisk_cli.features.spending.cost_pattern
    recent: [1, 2, 3, 6]  # months
  use:
    _target_: clinrisk_cli.features.use.use_by_setting
    cost: true
    recent_days: 92  # the longest quarter
  groups:
    _target_: clinrisk_cli.features.use.distinct_groups
    kinds: [diagnosis, procedure, drug, other]
    recent_days: ${..use.recent_days}
  recent:
    _target_: clinrisk_cli.features.use.recent_codes
    recent_days: ${..use.recent_days}

selection:
  _target_: clinrisk_cli.features.selection.by_frequency
  min_examples: 1
