_target_: clinrisk_cli.features.imputers.mice.Mice
rounds: 5
max_predictors: 60  # for each column, drawn by their correlation with it
