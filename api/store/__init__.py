"""The database: its connection, its migrations and the blob store that it can hold."""
