# What every command that reads a dataset shares.
defaults:
  - engine: joblib
  - _self_

out: null  # a new or empty folder, in place of a timestamped one under runs/
cache: ${oc.env:CLINRISK_CACHE,"~/.cache/clinrisk"}
memory_limit: 4GB  # for the database, which spills to the cache beyond it
threads: null  # null: every core
device: auto  # for networks: auto (a GPU if there is one), cpu, cuda, cuda:N or mps
