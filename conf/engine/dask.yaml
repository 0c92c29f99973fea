# A Dask cluster. Its workers need clinrisk, and the same paths to the data, the cache and the run.
_target_: clinrisk_cli.engines.dask_cluster
address: null  # of a running scheduler, as tcp://HOST:8786; null starts a cluster on 127.0.0.1
workers: null  # of a cluster that is started here; null: one a core
