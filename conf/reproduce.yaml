# A setting of the study, such as seed=1, goes to every job. See docs/papers.md.
defaults:
  - experiment
  - optional paper: ${study}
  - profile: quick
  - _self_
