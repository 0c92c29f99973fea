_target_: clinrisk_cli.features.imputers.knn.Knn
neighbours: 20
max_donors: 5000  # training rows that are searched, and saved with the model
