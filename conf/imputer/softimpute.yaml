_target_: clinrisk_cli.features.imputers.softimpute.SoftImpute
shrinkage: 0.1  # the threshold, as a share of the largest singular value
max_rank: 40
