from pathlib import Path

import pytest

from ascemu import cpp

SOURCES = Path(__file__).with_name("sources")


@pytest.fixture(scope="module", autouse=True)
def _compiler(cpp_compiler):
    """Every test here needs one."""


class Source:
    """A file under sources/, whose lines of interest end in a comment such as `// @load`."""

    def __init__(self, name):
        self.path = SOURCES / name

    def load(self, **options):
        return cpp.load(self.path, **options)

    def line(self, mark):
        (number,) = [n for n, text in enumerate(self.path.read_text().splitlines(), 1) if text.endswith(f"@{mark}")]
        return number


@pytest.fixture(scope="session")
def source():
    return Source
