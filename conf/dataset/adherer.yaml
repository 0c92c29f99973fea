# The dispensing records that come with the R package AdhereR: drugs alone, with no patient table.
defaults:
  - _settings
  - _self_

name: adherer
tables:
  pharmacy:
    files: "*dispensing*"
    columns:
      patient_id: ID
      time: DATE.DISP
      setting: {value: pharmacy}
    codes:
      atc: ATC.CODE
  labels:  # the package has none, but yours can lie beside its file
    optional: true
    columns: {patient_id: patient_id, index_time: index_time, label: label}
