# The PhysioNet/CinC Challenge 2012: a file for each ICU stay, packed or not, and the outcomes.
defaults:
  - _settings
  - _self_

name: physionet2012
elapsed: hours
includes_index_time: true  # the first 48 hours run up to and including 48:00
missing: ["-1", "-1.0"]
tables:
  patients:
    files: &stays "set-?"
    columns:
      patient_id: &record {from_file: '\d+'}
      age: {sql: "if(parameter = 'Age', value, NULL)"}
      sex: {sql: "if(parameter = 'Gender', value, NULL)", values: {"0": F, "1": M}}
    fields:
      height: {sql: "if(parameter = 'Height', value, NULL)", type: number}
      weight: {sql: "if(parameter = 'Weight', value, NULL)", type: number}
      icu_type:
        sql: if(parameter = 'ICUType', value, NULL)
        type: category
        values: {"1": coronary care, "2": cardiac surgery recovery, "3": medical, "4": surgical}
    where: time = '00:00' AND parameter IN ('RecordID', 'Age', 'Gender', 'Height', 'ICUType', 'Weight')
  labs:
    files: *stays
    columns:
      patient_id: *record
      time: Time
      value: Value
    codes:
      lab: Parameter
    set_aside:
      no parameter: parameter IS NULL
      a descriptor, read into patients: parameter IN ('RecordID', 'Age', 'Gender', 'Height', 'ICUType')
      value not known: value IN ('-1', '-1.0')
  # Length_of_stay and Survival give the label away, so they are not read.
  labels:
    files: "Outcomes-?"
    optional: true
    columns:
      patient_id: RecordID
      index_time: {value: "48:00"}
      label: In-hospital_death
