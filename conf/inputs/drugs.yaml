# What each option of `features` means for chronic risk, as blocks of features.
sets:
  age_only: [age]
  paper: [drugs, age]
  standard: [drugs, patient_fields]
  rich: [drugs, patient_fields]

blocks:
  drugs:
    _target_: clinrisk_cli.features.drugs.drug_vectors
    kinds: [drug]
    window: 3  # months that a drug stays on, the month of dispensing included
    decay: null  # in place of the window, rates a month by ATC prefix: {C: 0.3, other: 1.0}
  age:
    _target_: clinrisk_cli.features.patients.patient_fields
    only: []
  patient_fields:
    _target_: clinrisk_cli.features.patients.patient_fields

selection:
  _target_: clinrisk_cli.features.selection.by_profile
  references: ["5179", "5192", "5424", HF, HT, DM]  # the one with the fewest drugs is used
  points: 5.0
  year: 12  # steps
  window: ${..blocks.drugs.window}
  decay: ${..blocks.drugs.decay}
