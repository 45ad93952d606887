"""Starting runs, and reading them back."""
