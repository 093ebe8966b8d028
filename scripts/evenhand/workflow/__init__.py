"""Running the DAG: what each job depends on, what is stale, and the calls into Snakemake."""
