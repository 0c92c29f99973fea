# How a run is judged and reported. See docs/evaluation.md.
report:
  page: true  # false leaves out report.html and the plots
  private: true  # round counts and withhold small groups; false suits public or simulated data
  resamples: 1000  # of the test patients, for the 95% intervals; 0 gives no intervals
  outcomes:  # each target in words, after "The model predicts"
    pmpm: each member's cost per covered month, in dollars
    log_pmpm: the logarithm of each member's cost per covered month
    pctl_pmpm: each member's cost percentile, from 0 to 1
    high_cost: whether a member will be among the costliest tenth
    complication: which complication, if any, a patient will develop
    risk_group: a patient's chronic risk group
    hospital_level: the level of the provider that a patient chooses for a visit
    label: the outcome that this study defines

# Chronic cohorts, by code or group, as in an outcome rule. Results count a diagnosis known before the index time;
# `describe` counts one at any time.
conditions:
  diabetes: ["ccs:49", "ccs:50", "ccsr:END002", "ccsr:END003", "ccsr:END004", "ccsr:END005", "ccsr:END006"]
  copd: ["ccs:127", "ccsr:RSP008"]
  asthma: ["ccs:128", "ccsr:RSP009"]
  hypertension: ["ccs:98", "ccs:99", "ccsr:CIR007", "ccsr:CIR008"]
