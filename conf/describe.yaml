defaults:
  - _self_
  - experiment

# Persistence is also given for members with one of these diagnosis groups at any time.
conditions:
  diabetes: ["ccs:49", "ccs:50", "ccsr:END002", "ccsr:END003", "ccsr:END004", "ccsr:END005", "ccsr:END006"]
  copd: ["ccs:127", "ccsr:RSP008"]
  asthma: ["ccs:128", "ccsr:RSP009"]
  hypertension: ["ccs:98", "ccs:99", "ccsr:CIR007", "ccsr:CIR008"]
