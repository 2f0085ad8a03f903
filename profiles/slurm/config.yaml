# Measures each drive on its `host`, through Slurm: see docs/lab.md.
executor: slurm
jobs: 100
keep-going: true # one bench's trouble does not stop the others
latency-wait: 30
slurm-no-account: true # or add slurm_account under default-resources
slurm-status-command: squeue # sacct hangs where there is no accounting database
slurm-init-seconds-before-status-checks: 1
seconds-between-status-checks: 5
default-resources:
  runtime: 30 # minutes; a measuring job's limit comes from its plan
  mem_mb: 2000
set-threads:
  measure_on_bench: 1 # it has its node to itself anyway
