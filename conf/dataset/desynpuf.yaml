# CMS's synthetic Medicare claims (DE-SynPUF): the beneficiary files and any of the four claim types.
defaults:
  - _settings
  - _self_

name: desynpuf
simulated: true
amounts: line
tables:
  patients:
    files: &beneficiaries "*Beneficiary_Summary*"
    columns:
      patient_id: DESYNPUF_ID
      as_of: {from_file: '_(\d{4})_Beneficiary', format: "%Y"}
      birth_date: BENE_BIRTH_DT
      death_date: BENE_DEATH_DT
      sex: {column: BENE_SEX_IDENT_CD, values: {"1": M, "2": F}}
      race: {column: BENE_RACE_CD, values: {"1": white, "2": black, "3": other, "5": hispanic}}
      region: SP_STATE_CODE
  # Only a count of months is given. Those in an HMO have no claims; the rest are taken to come first.
  coverage:
    files: *beneficiaries
    columns:
      patient_id: DESYNPUF_ID
      start_date: {from_file: '_(\d{4})_Beneficiary', format: "%Y"}
      end_date:
        sql: >-
          (regexp_extract(file_name, '(?i)_(\d{4})_Beneficiary', 1) || '-01-01')::DATE
          + to_months(bene_hi_cvrage_tot_mons::INTEGER - bene_hmo_cvrage_tot_mons::INTEGER)
          - INTERVAL 1 DAY
    set_aside:
      no months outside an HMO: bene_hi_cvrage_tot_mons::INTEGER <= bene_hmo_cvrage_tot_mons::INTEGER
  inpatient:
    files: "*Inpatient_Claims*"
    optional: true
    columns:
      <<: &facility
        patient_id: DESYNPUF_ID
        claim_id: CLM_ID
        line: SEGMENT
        # A claim's second segment may have the dates of its first and none of its own.
        time: {sql: "coalesce(clm_from_dt, min(clm_from_dt) OVER (PARTITION BY clm_id))"}
        end_time: {sql: "coalesce(clm_thru_dt, max(clm_thru_dt) OVER (PARTITION BY clm_id))"}
        amount: CLM_PMT_AMT
        provider_id: PRVDR_NUM
      setting: {value: inpatient}
    codes: &facility_codes
      icd9: {match: 'ICD9_DGNS_CD_\d+'}
      # The later ICD9_PRCDR_CD columns hold diagnoses, a fault of the synthesis.
      proc: {match: 'ICD9_PRCDR_CD_1|HCPCS_CD_\d+'}
  outpatient:
    files: "*Outpatient_Claims*"
    optional: true
    columns:
      <<: *facility
      setting: {value: outpatient}
    codes: *facility_codes
  carrier:
    files: "*Carrier_Claims*"
    optional: true
    columns:
      patient_id: DESYNPUF_ID
      claim_id: CLM_ID
      time: CLM_FROM_DT
      end_time: CLM_THRU_DT
      amount: {match: 'LINE_NCH_PMT_AMT_\d+'}
      provider_id: PRF_PHYSN_NPI_1
      setting: {value: carrier}
    codes:
      icd9: {match: 'ICD9_DGNS_CD_\d+'}
      proc: {match: 'HCPCS_CD_\d+'}
  pharmacy:
    files: "*Prescription_Drug_Events*"
    optional: true
    columns:
      patient_id: DESYNPUF_ID
      claim_id: PDE_ID
      time: SRVC_DT
      amount: TOT_RX_CST_AMT
      setting: {value: pharmacy}
    codes:
      ndc: PROD_SRVC_ID
