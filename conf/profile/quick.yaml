# Every table and figure in minutes. It checks the pipeline, and is too small to judge a paper by.
about: >-
  This is the quick profile, with fewer repeats, examples, epochs and trees than the paper's. Do not
  judge the paper by it: use profile=full.
trials: 2
hidings: 1
targets: [pctl_pmpm]

# See full.yaml.
words:
  all: report.page=false shap.examples=0 report.resamples=200
  paper=medicaid_pmpm: split.origins=1 max_examples=10000
  paper=acute_complications: report.resamples=0 costs=10 max_examples=4000
  paper=chronic_risk: max_examples=6000
  paper=hospital_choice: split.folds=1 max_examples=80000 shap.examples=50
  jobs=acute_complications/trials: &imputing imputer.updates=100
  jobs=acute_complications/ablated: *imputing
  jobs=acute_complications/explained: imputer.updates=100 shap.examples=50
  extras=imputers: >-
    extras.errors.imputers.autoencoder.updates=300 extras.errors.imputers.knn.max_donors=500
    extras.errors.imputers.mice.rounds=1 extras.errors.imputers.mice.max_predictors=15
  extras=stability: report.resamples=0 extras.stability.patients=12 extras.stability.refits=3
  model=lasso: model.folds=3 model.penalties=13
  model=gbm: model.trees=100 model.learning_rates=[0.06] model.depths=[4]
  model=retain: model.epochs=5 model.width=32 model.units=32
  model=rnn_lr: &epochs model.epochs=8
  model=tlstm: *epochs
  model=fusion_cnn: *epochs
  model=gru: *epochs
  model=gru_age: *epochs
  model=dnn: *epochs
  model=ae_dnn: model.epochs=8 model.encoder_epochs=3
