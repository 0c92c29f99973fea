# @package _global_
dataset:
  simulator: clinrisk_cli.simulation.dispensing.write_dispensing
  size: 8000
