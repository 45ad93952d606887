"""The audit log: its events, the seal over them, and their export and verification."""
