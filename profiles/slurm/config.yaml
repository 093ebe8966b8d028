# evenhand run -- --profile slurm
executor: slurm
jobs: 50
latency-wait: 60
slurm-init-seconds-before-status-checks: 5
# On most clusters, name yours here or on the command line:
# default-resources: {slurm_account: my_account, slurm_partition: my_partition}
