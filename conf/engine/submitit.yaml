# A Slurm job for each job. The nodes need the same paths to the data, the cache and the run.
_target_: clinrisk_cli.engines.slurm_jobs
cluster: slurm  # local runs them as processes here, to try it out
workers: 16  # in the queue at once
cores: 4  # a job
memory_gb: 16
minutes: 240
slurm: {}  # more of sbatch's options, as +engine.slurm.partition=short
