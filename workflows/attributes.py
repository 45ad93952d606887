"""The search attributes that tell one flow's runs from another's in Temporal."""

SEARCH_ATTRIBUTES = {
    "FlowName": "Keyword",
    "FlowVersion": "Int",
    "BusinessKey": "Keyword",
    "FailedNode": "Keyword",
    "ErrorCode": "Keyword",
    "PendingApprovals": "Int",
}
"""Plain data, so that `dev` can start Temporal before it has loaded the SDK."""
