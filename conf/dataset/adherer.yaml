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
