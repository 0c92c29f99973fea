# Seeded stand-in data, written in the plain layout and read like any other.
defaults:
  - tables
  - _self_

name: simulated
path: null
simulated: true
simulator: clinrisk_cli.simulation.claims.write_claims
size: 12000
seed: 0
