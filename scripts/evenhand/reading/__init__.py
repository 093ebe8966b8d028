"""Files to counts. Only counts and a ledger leave this package; `pipeline` is the way in."""
