"""The largest input that Evenhand accepts. `docs/data.md` lists the same figures."""

MAX_GROUPS = 60
MAX_STRATA = 20_000  # in one cycle
MAX_CELLS = 60_000  # strata × groups in one cycle; a fit's memory grows with this
MAX_CYCLES = 200
MAX_TRIALS = 2_000_000_000  # in one cycle: Stan's integers have 32 bits
MAX_DISTINCT_ROWS = 3_000_000  # different combinations of the columns in use
MAX_STORED_VALUES = 500_000_000  # cells × chains × draws in one fit
MAX_QUESTIONS = 300  # characteristics × outcomes
