# The Medical Event Data Standard. Put one task's labels in the folder `labels`.
defaults:
  - _settings
  - _self_

name: meds
includes_index_time: true  # prediction_time is inclusive
decimal: point
tables:
  patients:
    files: data
    columns:
      patient_id: subject_id
      birth_date: {sql: "if(code = 'MEDS_BIRTH', time, NULL)"}
      death_date: {sql: "if(code = 'MEDS_DEATH', time, NULL)"}
      # The standard has no code for sex. These are the usual ones.
      sex: {sql: "if(regexp_matches(code, '(?i)^(gender|sex)/+(f|m|female|male)$'), regexp_extract(code, '\\w+$'), NULL)"}
  events:
    files: data
    may_lack: [numeric_value]
    columns:
      patient_id: subject_id
      time: time
      value: {column: numeric_value, optional: true}
    codes:
      lab: {sql: "if(numeric_value IS NOT NULL, code, NULL)"}
      event: {sql: "if(numeric_value IS NULL, code, NULL)"}
    set_aside:
      without a time: time IS NULL
      birth or death, read into patients: code IN ('MEDS_BIRTH', 'MEDS_DEATH')
  labels:
    optional: true
    columns:
      patient_id: subject_id
      index_time: prediction_time
      label:
        sql: coalesce(*COLUMNS('^(boolean|integer|float|categorical)_value$'))
        values: {"true": "1", "false": "0"}
  splits:
    files: metadata/subject_splits
    optional: true
    columns:
      patient_id: subject_id
      split: {values: {tuning: validation, held_out: test}}
  names:
    kind: code_map
    files: metadata/codes
    optional: true
    columns:
      system: {sql: "unnest(['lab', 'event'])"}
      code: code
      label: {sql: "description || ' (' || code || ')'"}
