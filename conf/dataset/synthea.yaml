# Synthea's CSV export. Its lifetime expenses would give a cost label away, so they are not read.
defaults:
  - _settings
  - _self_

name: synthea
simulated: true
tables:
  patients:
    columns:
      patient_id: Id
      birth_date: BIRTHDATE
      death_date: DEATHDATE
      sex: GENDER
      race: RACE
      region: COUNTY
  # Time without insurance is listed too, and its care is recorded like any other.
  coverage:
    files: payer_transitions
    optional: true
    columns:
      patient_id: PATIENT
      start_date: START_DATE
      end_date: END_DATE
  encounters:
    columns:
      patient_id: PATIENT
      visit_id: Id
      time: START
      end_time: STOP
      amount: TOTAL_CLAIM_COST
      setting: ENCOUNTERCLASS
      # An organization may give care at several levels; each counts as a provider.
      provider_id: [ORGANIZATION, ENCOUNTERCLASS]
      provider_level:
        column: ENCOUNTERCLASS
        values:
          wellness: primary care
          ambulatory: outpatient
          virtual: outpatient
          home: outpatient
          urgentcare: emergency
          snf: inpatient
          hospice: inpatient
    codes:
      condition: REASONCODE  # not the encounter's own code, which all but names its class
  conditions:
    optional: true
    columns: &fact {patient_id: PATIENT, visit_id: ENCOUNTER, time: START}
    codes: {condition: CODE}
  # A row's cost is that of all its refills, for years to come, so it belongs to no one period.
  medications:
    optional: true
    columns: *fact
    codes: {drug: CODE}
  procedures:
    optional: true
    columns: {patient_id: PATIENT, visit_id: ENCOUNTER, time: {any: [START, DATE]}}
    codes: {procedure: CODE}
  labs:
    files: observations
    optional: true
    columns: {patient_id: PATIENT, visit_id: ENCOUNTER, time: DATE, value: VALUE, unit: UNITS}
    codes: {lab: CODE}
    set_aside:
      not a number: type <> 'numeric'
  names:
    kind: code_map
    files: [conditions, medications, procedures, observations, encounters]
    columns:
      system:
        from_file: '(?:^|/)(conditions|medications|procedures|observations|encounters)[./]'
        values: {conditions: condition, encounters: condition, medications: drug, procedures: procedure, observations: lab}
      code: CODE
      label: DESCRIPTION
