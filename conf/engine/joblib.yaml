# Worker processes on this machine, which share out its cores.
_target_: clinrisk_cli.engines.local_processes
workers: null  # null: one a core, or a job if those are fewer
