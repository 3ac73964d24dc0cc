import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from ascemu import host
from ascemu.host import settings

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


def pytest_sessionstart():
    root = Path(__file__).parents[1]
    for module in [*root.glob("emulator/**/*.so"), *root.glob("lang/**/*.so")]:
        source = module.with_name(module.name.split(".")[0] + ".py")
        if source.exists() and source.stat().st_mtime > module.stat().st_mtime:
            raise pytest.UsageError(f"{source} is newer than its compiled module: run `make test`, which rebuilds it")


@pytest.fixture(scope="session")
def cpp_cache(tmp_path_factory):
    """One build cache for all of a run's workers."""
    own = tmp_path_factory.getbasetemp()
    return (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "cpp-cache"


@pytest.fixture
def cpp_compiler(cpp_cache, monkeypatch):
    """For a test outside `tests/cpp/` that builds C++. It is skipped if there is no compiler."""
    from ascemu.cpp import CompilerMissing
    from ascemu.cpp.builds.toolchain import compiler

    try:
        compiler()
    except CompilerMissing:
        pytest.skip("needs a C++ compiler")
    monkeypatch.setenv("ASCEMU_CACHE_DIR", str(cpp_cache))


@pytest.fixture
def device():
    """A device that collects its findings."""
    with settings.applied(settings.Settings()), host.Device(collect=True) as device:
        yield device
