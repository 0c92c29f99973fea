_target_: clinrisk_cli.features.imputers.autoencoder.Autoencoder
width: 256
code: 128
corruption: 0.2  # the share of known cells hidden in each batch
updates: 1500
