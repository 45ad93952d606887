"""The `http` kind. Only `adapter` and `config` load outside a worker."""
