# @package _global_
dataset:
  simulator: clinrisk_cli.simulation.visits.write_visits
  size: 5000
inputs:
  blocks:
    visit:
      country: TW
