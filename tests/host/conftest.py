import pytest

from ascemu import host
from ascemu.host import settings


@pytest.fixture
def strict():
    """A device whose error findings raise."""
    with settings.applied(settings.Settings()):
        yield host.Device()


@pytest.fixture
def tiny(tmp_path):
    """A device with 64 KiB of GM."""
    path = tmp_path / "tiny.toml"
    path.write_text('format = 1\nbase = "Ascend910B1"\nhbm_bytes = 65536\n')
    with settings.applied(settings.Settings()):
        yield host.Device(path)
