"""Events and approvals that runs wait for."""
