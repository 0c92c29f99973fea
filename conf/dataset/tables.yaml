# The plain layout: a file or a folder for each table, named as below. See docs/data.md.
defaults:
  - _settings
  - _self_

name: tables
tables:
  patients:
    optional: true
    columns:
      patient_id: patient_id
      birth_date: {optional: true}
      age: {optional: true}
      sex: {optional: true}
      race: {optional: true}
      disabled: {optional: true}
      low_income: {optional: true}
      region: {optional: true}
      death_date: {optional: true}
  coverage:
    optional: true
    columns:
      patient_id: patient_id
      start_date: start_date
      end_date: end_date
  claims:
    optional: true
    columns:
      patient_id: patient_id
      time: service_date
      amount: paid
      claim_id: {optional: true}
      line: {optional: true}
      version: {optional: true}
      end_time: {column: end_date, optional: true}
      paid_date: {optional: true}
      provider_id: {optional: true}
      setting: {optional: true}
      discharge_status: {optional: true}
      surgery: {optional: true}
      severe: {optional: true}
      icd_version: {optional: true}
    codes:
      dx: {match: 'dx_?\d*', optional: true}
      proc: {match: 'proc_?\d*', optional: true}
  pharmacy:
    optional: true
    columns:
      patient_id: patient_id
      time: fill_date
      amount: {column: paid, optional: true}
      claim_id: {optional: true}
      line: {optional: true}
      version: {optional: true}
      paid_date: {optional: true}
      setting: {value: pharmacy}
    codes:
      ndc: {optional: true}
      atc: {optional: true}
  labs:
    optional: true
    columns:
      patient_id: patient_id
      time: time
      value: value
      unit: {optional: true}
    codes:
      lab: code
  labels:
    optional: true
    columns:
      patient_id: patient_id
      index_time: index_time
      label: label
  providers:
    optional: true
    columns:
      provider_id: provider_id
      level: level
      region: {optional: true}
      physician_density: {optional: true}
