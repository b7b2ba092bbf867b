import pytest


@pytest.fixture
def host(cpu_service):
    """A fit runs no kernel."""
    return cpu_service.http
