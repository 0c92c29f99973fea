_target_: clinrisk_cli.features.imputers.autoencoder.Autoencoder
width: 128
code: 32
corruption: 0.3  # the share of known cells hidden in each batch
updates: 1500
