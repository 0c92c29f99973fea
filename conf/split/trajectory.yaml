# Random patients within each pattern of yearly risk levels. A lone pattern trains.
defaults:
  - patient
  - _self_

strata: trajectory
test: 0.3
