# What each option of `features` means for a visit, as blocks of features.
sets:
  paper: [demographics, diseases, continuity, visit]
  standard: [patient_fields, diseases, continuity, visit, level_shares, main_diagnosis]
  rich: [patient_fields, diseases, continuity, visit, level_shares, main_diagnosis, earlier_visits]

blocks:
  demographics:
    _target_: clinrisk_cli.features.patients.patient_fields
    only: [sex, low_income]
  patient_fields:
    _target_: clinrisk_cli.features.patients.patient_fields
  diseases:
    _target_: clinrisk_cli.features.visits.disease_counts
    hindsight: ${if_paper:true,false}
  continuity:
    _target_: clinrisk_cli.features.continuity.continuity
    hindsight: ${if_paper:true,false}
  visit:
    _target_: clinrisk_cli.features.visits.visit_fields
    flags: [surgery, emergency, severe]  # leave out one that names the level
    country: US  # whose holidays are not workdays; null leaves the input out
  level_shares:
    _target_: clinrisk_cli.features.continuity.level_shares
  main_diagnosis:
    _target_: clinrisk_cli.features.visits.main_diagnosis
  earlier_visits:
    _target_: clinrisk_cli.features.earlier_visits.earlier_visits

selection:
  _target_: clinrisk_cli.features.selection.by_frequency
  min_examples: 5
