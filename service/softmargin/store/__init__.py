"""The only SQL: the registry, data sets, jobs and idempotency keys, on SQLite or PostgreSQL."""
