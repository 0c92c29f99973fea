# Random rows, so a patient can be on both sides: it flatters a model.
defaults:
  - patient
  - _self_

by_patient: false
folds: ${if_paper:5,1}
