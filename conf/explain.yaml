defaults:
  - scoring
  - _self_

patient: ???
refits: 0  # 10 shows how far each contribution moves over bootstrap samples of the training patients
