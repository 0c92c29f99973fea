_target_: imblearn.combine.SMOTEENN
smote:
  _target_: imblearn.over_sampling.SMOTE
  sampling_strategy: auto
  k_neighbors: 5
enn:
  _target_: imblearn.under_sampling.EditedNearestNeighbours
  sampling_strategy: all
  n_neighbors: 3
