# @package _global_
dataset:
  simulator: clinrisk_cli.simulation.acute.write_stays
  size: 6545
  data_end: "2015-12-31"
  tables:
    patients:
      fields: [operation]
