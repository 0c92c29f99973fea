# The options of a study, which then makes its own choices among them.
defaults:
  - reading
  - reporting
  - _self_
  - protocol: safe
  - dataset: simulated
  - cohort: enrolled
  - period: quarter
  - inputs: cost
  - features: standard
  - target: pmpm
  - split: temporal
  - imputer: none
  - sampler: none
  - model: gbm
  - extras: none
  - study: ???

seed: 0
history: 4  # past periods that a model sees
gap: 0  # months left between the inputs and a cost forecast
max_examples: 500000  # a fold learns from a seeded sample of at most this many; null: from all
batch: 200000  # examples whose inputs are built at once: one shard

# For classes. The predicted class is the one with the least expected cost.
costs: null  # of missing a class: {AHE: 200}, or one number for all but the commonest; null: 1 / share
cost_sensitive: false  # weigh training rows by those costs; a list of costs is then tried on validation
calibrate: false  # recalibrate on validation rows; always done after sampling or weighing

shap:
  examples: 500  # a seeded sample of the test rows; null explains them all, and 0 none
