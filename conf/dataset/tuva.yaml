# The claims tables of the Tuva input layer. Older versions say patient_id for person_id.
defaults:
  - _settings
  - _self_

name: tuva
# An institutional claim's payment may stand on each of its lines. It is counted once.
amounts: {institutional: header}
tables:
  patients:
    files: &eligibility "eligibility*"
    columns:
      patient_id: &person {any: [person_id, patient_id]}
      as_of: enrollment_start_date
      birth_date: birth_date
      death_date: {optional: true}
      sex: {any: [gender, sex], missing: [unknown]}
      race: {optional: true}
      region: {column: state, optional: true}
  coverage:
    files: *eligibility
    columns:
      patient_id: *person
      start_date: enrollment_start_date
      end_date: enrollment_end_date
  claims:
    files: "medical_claim*"
    columns:
      patient_id: *person
      claim_id: claim_id
      line: claim_line_number
      claim_type: claim_type
      time: {any: [claim_start_date, claim_line_start_date, admission_date]}
      end_time: {any: [claim_end_date, claim_line_end_date, discharge_date]}
      paid_date: paid_date
      amount: paid_amount
      provider_id: {any: [facility_npi, rendering_npi, billing_npi]}
      setting:
        sql: >-
          CASE WHEN ltrim(bill_type_code, '0') LIKE '11%' THEN 'inpatient'
          WHEN lower(claim_type) = 'institutional' THEN 'other facility' ELSE claim_type END
      discharge_status: discharge_disposition_code
      icd_version: diagnosis_code_type
    codes:
      dx: {match: 'diagnosis_code_\d+'}
      proc: {match: 'hcpcs_code|procedure_code_\d+'}
  pharmacy:
    files: "pharmacy_claim*"
    optional: true
    columns:
      patient_id: *person
      claim_id: claim_id
      line: claim_line_number
      time: dispensing_date
      paid_date: paid_date
      amount: paid_amount
      setting: {value: pharmacy}
    codes:
      ndc: ndc_code
