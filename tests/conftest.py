import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from ascemu import host
from ascemu.host import settings

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture
def device():
    """A device that collects its findings."""
    with settings.applied(settings.Settings()), host.Device(collect=True) as device:
        yield device
