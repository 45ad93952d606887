import base64


def key(key_id, fill=None):
    """An entry for TRACEWALK_ENCRYPTION_KEYS."""
    return f"{key_id}:{base64.b64encode((fill or key_id).encode().ljust(32)).decode()}"


OLD, NEW = key("old"), key("new")
