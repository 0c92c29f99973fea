# AHRQ's Medical Expenditure Panel Survey: longitudinal rosters and the six event files of each year.
# Negative numbers mean that a value is not known.
defaults:
  - _settings
  - _self_

name: meps
missing: ["-1", "-2", "-3", "-7", "-8", "-9", "-15"]
tables:
  patients:
    files: &rosters ["*_long.dta", "*_ic.dta"]
    columns:
      patient_id: [panel, dupersid]
      age: agey1x
    fields:
      poverty:
        column: povcaty1
        values: {"1": poor, "2": near poor, "3": low income, "4": middle income, "5": high income}
      insurance:
        column: inscovy1
        values: {"1": private, "2": public only, "3": uninsured}
  # Panel p spans the years 1995 + p and 1996 + p.
  coverage:
    files: *rosters
    columns:
      patient_id: [panel, dupersid]
      start_date: {sql: "make_date(panel::INTEGER + if(inscovy1::INTEGER > 0, 1995, 1996), 1, 1)"}
      end_date: {sql: "make_date(panel::INTEGER + if(inscovy2::INTEGER > 0, 1996, 1995), 12, 31)"}
    set_aside:
      not in the survey in either year: inscovy1::INTEGER <= 0 AND inscovy2::INTEGER <= 0
  # Visits to an office or an outpatient department, which have a specialty.
  visits:
    files: "h[0-9][0-9][0-9][fg]"
    columns:
      <<: &event
        patient_id: [panel, dupersid]
        visit_id: evntidx
        # Later years give no day, so every event is dated to the first of its month.
        time: {match: '..(date|beg)(yr|mm)'}
        amount: {match: '(dv|ip|er|op|ob|hh)xp\d\dx'}
        setting: &setting
          from_file: 'h\d+([a-z])'
          values: {b: dental, d: inpatient, e: emergency, f: outpatient, g: office, h: home_health}
        provider_level:  # dental and home care are no level of medical provider
          from_file: 'h\d+([a-z])'
          values: {b: null, d: inpatient, e: emergency, f: outpatient, g: office, h: null}
        surgery: {any: [surgproc, anyoper], optional: true, values: {"2": "0", "95": "0"}}
      # There are no provider ids: a setting and a specialty stand for one.
      provider_id:
        sql: >-
          if(regexp_matches(lower(file_name), 'h\d+f'), 'outpatient', 'office') || CASE
          WHEN drsplty::INTEGER > 0 THEN ' D' || drsplty
          WHEN medptype::INTEGER > 0 THEN ' P' || medptype ELSE '' END
    codes:
      ccs: &diagnoses {match: '..ccc\dx', optional: true}
      specialty:
        sql: >-
          CASE WHEN drsplty::INTEGER > 0 THEN 'D' || drsplty
          WHEN medptype::INTEGER > 0 THEN 'P' || medptype END
      service: &services
        match: labtest|sonogram|xrays|mammog|mri|ekg|eeg|rcvvac|anesth|thrtswab|surgproc|medpresc
        when: "1"
        optional: true
    set_aside: &undated
      year or month not known: least(*COLUMNS('(date|beg)(yr|mm)$')) LIKE '-%'
  other_care:
    files: "h[0-9][0-9][0-9][bdeh]"
    columns:
      <<: *event
      end_time: {match: 'ipend(yr|mm)', optional: true}
      provider_id: *setting
    codes:
      ccs: *diagnoses
      service: *services
    set_aside: *undated

code_labels:
  service:
    LABTEST: Lab test
    SONOGRAM: Sonogram
    XRAYS: X-ray
    MAMMOG: Mammogram
    MRI: MRI or CT scan
    EKG: Electrocardiogram
    EEG: Electroencephalogram
    RCVVAC: Vaccination
    ANESTH: Anesthesia
    THRTSWAB: Throat swab
    SURGPROC: Surgery at a visit
    MEDPRESC: Medicine prescribed
  specialty:  # D for DRSPLTY, P for MEDPTYPE
    D1: Allergy and immunology visit
    D2: Anesthesiology visit
    D3: Cardiology visit
    D4: Dermatology visit
    D5: Endocrinology visit
    D6: Family practice visit
    D7: Gastroenterology visit
    D8: General practice visit
    D9: General surgery visit
    D10: Geriatrics visit
    D11: Gynecology and obstetrics visit
    D12: Hematology visit
    D13: Hospital resident visit
    D14: Internal medicine visit
    D15: Nephrology visit
    D16: Neurology visit
    D17: Nuclear medicine visit
    D18: Oncology visit
    D19: Ophthalmology visit
    D20: Orthopedics visit
    D21: Osteopathy visit
    D22: Otorhinolaryngology visit
    D23: Pathology visit
    D24: Pediatrics visit
    D25: Physical medicine visit
    D26: Plastic surgery visit
    D27: Proctology visit
    D28: Psychiatry visit
    D29: Pulmonology visit
    D30: Radiology visit
    D31: Rheumatology visit
    D32: Thoracic surgery visit
    D33: Urology visit
    D91: Other specialist visit
    P1: Chiropractor visit
    P2: Dentist visit
    P3: Midwife visit
    P4: Nurse visit
    P5: Optometrist visit
    P6: Podiatrist visit
    P7: Physician's assistant visit
    P8: Physical therapist visit
    P9: Occupational therapist visit
    P10: Psychologist visit
    P11: Social worker visit
    P12: Technician visit
    P13: Receptionist visit
    P14: Acupuncturist visit
    P15: Massage therapist visit
    P16: Homeopath or herbalist visit
    P17: Alternative care visit
    P91: Other provider visit
