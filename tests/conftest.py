import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

import builds
from ascemu import host
from ascemu.host import settings

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    purpose = "refuse to run unless every hot module is compiled, or unless none is"
    parser.addoption("--require-build", choices=["compiled", "plain"], help=purpose)


def pytest_sessionstart(session):
    required = session.config.getoption("--require-build")
    if required != "plain" and (reasons := builds.stale(builds.ROOT)):
        raise pytest.UsageError(f"{reasons[0]}: run `make test`, which rebuilds")
    if required and (wrong := builds.modules_that_are_not(required)):
        raise pytest.UsageError(f"these modules are not {required}: {', '.join(wrong)}")


@pytest.fixture(scope="session", autouse=True)
def cpp_cache(tmp_path_factory):
    """One build cache for all of a run's tests and workers. It starts empty unless ASCEMU_CACHE_DIR names one."""
    own = tmp_path_factory.getbasetemp()
    fresh = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "cpp-cache"
    folder = Path(os.environ.get("ASCEMU_CACHE_DIR") or fresh)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASCEMU_CACHE_DIR", str(folder))
        yield folder


@pytest.fixture(scope="session")
def cpp_compiler():
    """The C++ compiler. A test that asks for it is skipped if there is none."""
    from ascemu.cpp import CompilerMissing
    from ascemu.cpp.builds.toolchain import compiler

    try:
        return compiler()
    except CompilerMissing:
        pytest.skip("needs a C++ compiler")


@pytest.fixture
def device():
    """A device that collects its findings."""
    with settings.applied(settings.Settings()), host.Device(collect=True) as device:
        yield device
