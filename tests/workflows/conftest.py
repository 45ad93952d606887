import pytest


@pytest.fixture(params=["standard", "express"])
def mode(request):
    """Flow settings for each mode, which must give the same answers and traces."""
    return {"mode": request.param}
