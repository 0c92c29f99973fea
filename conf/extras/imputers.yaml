# How well each imputer restores hidden lab results.
defaults:
  - /imputer@errors.imputers.median: median
  - /imputer@errors.imputers.knn: knn
  - /imputer@errors.imputers.mice: mice
  - /imputer@errors.imputers.softimpute: softimpute
  - /imputer@errors.imputers.autoencoder: autoencoder
  - _self_

errors:
  _target_: clinrisk_cli.report.extras.imputer_errors
