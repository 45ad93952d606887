"""The `sql` kind, for PostgreSQL. Only `adapter` and `config` load outside a worker."""
