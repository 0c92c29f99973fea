# The OMOP Common Data Model, 5.3 and 5.4. Codes are concept ids; concept 0 means none.
defaults:
  - _settings
  - _self_

name: omop
tables:
  patients:
    files: person
    may_lack: [month_of_birth, day_of_birth]
    columns:
      patient_id: person_id
      # Only the year is required; the middle of it stands in for the rest.
      birth_date:
        sql: concat_ws('-', year_of_birth, coalesce(month_of_birth, '7'), coalesce(day_of_birth, '1'))
      sex:
        column: gender_concept_id
        values: {"8532": F, "8507": M}
        missing: ["0", "8521", "8551", "8570"]
      race:
        column: race_concept_id
        values: {"8527": white, "8516": black, "8515": asian, "8657": american indian, "8557": pacific islander}
        missing: ["0"]
  deaths:
    kind: patients
    files: death
    optional: true
    columns: {patient_id: person_id, death_date: death_date}
  coverage:
    files: observation_period
    columns:
      patient_id: person_id
      start_date: observation_period_start_date
      end_date: observation_period_end_date

  # A visit is known when it ends. Conditions and drugs are known when they start.
  visits:
    files: visit_occurrence
    optional: true
    columns:
      patient_id: person_id
      visit_id: visit_occurrence_id
      time: {any: [visit_start_datetime, visit_start_date]}
      end_time: {any: [visit_end_datetime, visit_end_date]}
      provider_id: {column: care_site_id, optional: true, missing: ["0"]}
      setting:
        column: visit_concept_id
        values: &settings {"9201": inpatient, "262": inpatient, "9202": outpatient, "9203": emergency, "581477": office, "581476": home_health, "42898160": long_term_care}
      discharge_status:
        any: [discharged_to_concept_id, discharge_to_concept_id]
        optional: true
        missing: ["0"]
        values: {"4216643": died}
    codes:
      visit: {column: visit_concept_id, missing: ["0"]}
  conditions:
    files: condition_occurrence
    optional: true
    columns:
      <<: &fact
        patient_id: person_id
        visit_id: {column: visit_occurrence_id, optional: true, missing: ["0"]}
      time: {any: [condition_start_datetime, condition_start_date]}
    codes:
      condition: {column: condition_concept_id, missing: ["0"]}
  drugs:
    files: drug_exposure
    optional: true
    columns:
      <<: *fact
      time: {any: [drug_exposure_start_datetime, drug_exposure_start_date]}
    codes:
      drug: {column: drug_concept_id, missing: ["0"]}
  procedures:
    files: procedure_occurrence
    optional: true
    columns:
      <<: *fact
      time: {any: [procedure_datetime, procedure_date]}
    codes:
      procedure: {column: procedure_concept_id, missing: ["0"]}
  devices:
    files: device_exposure
    optional: true
    columns:
      <<: *fact
      time: {any: [device_exposure_start_datetime, device_exposure_start_date]}
    codes:
      device: {column: device_concept_id, missing: ["0"]}
  labs:
    files: measurement
    may_lack: [operator_concept_id, value_as_number]
    optional: true
    columns:
      <<: *fact
      time: {any: [measurement_datetime, measurement_date]}
      value:
        sql: >-
          CASE WHEN operator_concept_id IN ('4171756', '4171754') THEN '<'
          WHEN operator_concept_id IN ('4172704', '4171755') THEN '>' ELSE '' END || value_as_number
      unit: {column: unit_concept_id, optional: true, missing: ["0"]}
    codes:
      lab: {column: measurement_concept_id, missing: ["0"]}
  observations:
    files: observation
    optional: true
    columns:
      <<: *fact
      time: {any: [observation_datetime, observation_date]}
    codes:
      observation: {column: observation_concept_id, missing: ["0"]}

  # A cost names no person and no date: both come from the event that it belongs to.
  event:
    kind: lookup
    files: [visit_occurrence, condition_occurrence, drug_exposure, procedure_occurrence, device_exposure, measurement, observation]
    optional: true
    columns:
      key:
        # Other tables also name their visit, so its id comes last.
        any: [condition_occurrence_id, drug_exposure_id, procedure_occurrence_id, device_exposure_id, measurement_id, observation_id, visit_occurrence_id]
      key_2: {from_file: '(?:^|/)(visit|condition|drug|procedure|device|measurement|observation)(?:_occurrence|_exposure)?[./]'}
    fields:
      person: person_id
      start:
        any: [visit_start_date, condition_start_date, drug_exposure_start_date, procedure_date, device_exposure_start_date, measurement_date, observation_date]
      end: {column: visit_end_date, optional: true}
      setting: {column: visit_concept_id, optional: true, values: *settings}
  cost:
    optional: true
    join:
      event: {sql: "cost_event_id || '-' || cost_domain_id"}
    columns:
      patient_id: event_person
      time: event_start
      end_time: event_end
      amount: {any: [paid_by_payer, total_paid]}
      setting: {sql: "coalesce(event_setting, if(lower(cost_domain_id) = 'drug', 'pharmacy', cost_domain_id))"}

  concepts:
    kind: code_map
    files: concept
    optional: true
    columns:
      system: {column: domain_id, values: {measurement: lab}}
      code: concept_id
      label: concept_name
