_target_: clinrisk_cli.features.imputers.median.Median
