"""The gaps that `calibrate` plants, and how its replicates are shared among jobs."""

# Each replicate plants no gap, or one this many standard errors beyond the meaningful margin.
RUNGS = [0, 0, 1, 2, 3, 4.5]
BATCH = 2  # replicates on each rung, in one job


def batches(replicates: int) -> dict[str, list[int]]:
    """Each job's name, and its rounds up the ladder."""
    starts = range(0, replicates, BATCH)
    return {f"{s // BATCH + 1:03}": list(range(s, min(s + BATCH, replicates))) for s in starts}
