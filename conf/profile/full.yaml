# The papers' own settings and repeats.
about: This is the full profile, with the paper's settings and repeats.
trials: 100  # of each acute model
hidings: 3  # of lab results, in the acute paper's Table 3
targets: [pmpm, log_pmpm, pctl_pmpm]  # in the cost paper's Figures 6-8

# Words to add to the training jobs: to `all`, to those of a `paper=` or of `jobs=PAPER/SET`, or to
# those that have a certain word. Later ones win.
words:
  all: report.page=false shap.examples=0
  jobs=acute_complications/trials: &trial report.resamples=0
  jobs=acute_complications/ablated: *trial
  jobs=medicaid_pmpm/refitted: report.resamples=0 split.origins=1
  jobs=acute_complications/explained: shap.examples=500
  paper=hospital_choice: shap.examples=500
