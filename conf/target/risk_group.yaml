# A patient's chronic risk group in a year.
_target_: clinrisk_cli.cohort.risk_groups.risk_group_examples
labels: auto  # crg (the labels table), open_rule (diagnoses), or auto: crg if there are labels
horizon: 0  # 0: the group of the inputs' last year; 1: of the next year

# The CRGs that are studied, and each one's like under the open rule, where the first that fits wins.
groups:
  - {crg: 7060, has: [HF, DM, COPD]}
  - {crg: 7080, has: [HF, DM, other]}
  - {crg: 7081, has: [HF, COPD, other]}
  - {crg: 7140, has: [HT, DM, other]}
  - {crg: 6190, has: [HF, COPD]}
  - {crg: 6191, has: [HF, DM]}
  - {crg: 6313, has: [HT, DM]}
  - {crg: 5179, has: [HF]}
  - {crg: 5424, has: [DM]}
  - {crg: 5192, has: [HT]}

conditions:
  HF: [ccs:108, ccsr:CIR019]
  HT: [ccs:98, ccs:99, ccsr:CIR007, ccsr:CIR008]
  DM: [ccs:49, ccs:50, ccsr:END002, ccsr:END003, ccsr:END004, ccsr:END005, ccsr:END006]
  COPD: [ccs:127, ccsr:RSP008]
  other:
    - ccs:101  # coronary disease
    - ccsr:CIR011
    - ccs:109  # stroke, and its late effects
    - ccs:113
    - ccsr:CIR020
    - ccsr:CIR025
    - ccs:114  # peripheral arterial disease
    - ccsr:CIR026
    - ccs:158  # chronic kidney disease
    - ccsr:GEN003
    - ccs:653  # dementia
    - ccsr:NVS011
    - ccs:79  # Parkinson's disease
    - ccsr:NVS004
    - ccs:80  # multiple sclerosis
    - ccsr:NVS005
    - ccs:202  # rheumatoid arthritis
    - ccsr:MUS003
    - ccs:659  # schizophrenia
    - ccsr:MBD001
