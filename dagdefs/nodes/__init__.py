"""Node types. Each is one class: its fields, its ports and what it does."""
