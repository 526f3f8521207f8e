"""The database: checkpoints, the ledger, threads and locks."""
