import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SOURCES = Path(__file__).with_name("sources")


class Project:
    """A folder with copies of the sources, in which commands run."""

    def __init__(self, folder, cache):
        self.folder = shutil.copytree(SOURCES, folder / "a project")
        self.environment = {**os.environ, "ASCEMU_CACHE_DIR": str(cache)}

    def run(self, *command, **options):
        options = {"env": self.environment, **options}
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300, **options)

    def execute(self, *arguments, **options):
        """What `ascemu exec` did. `.summary` is its JSON."""
        path = self.folder / "summary.json"
        path.unlink(missing_ok=True)
        done = self.run(sys.executable, "-m", "ascemu.tools", "exec", "--json", path, *arguments, **options)
        done.summary = json.loads(path.read_text()) if path.exists() else None
        return done

    def shell(self, script, *options):
        return self.execute(*options, "bash", "-ec", script)

    def line(self, mark):
        rows = ((path, row) for path in SOURCES.iterdir() for row in enumerate(path.read_text().splitlines(), 1))
        return next((path.name, number) for path, (number, text) in rows if text.endswith(f"@{mark}"))

    @staticmethod
    def found(done):
        """Each finding's kind and lines."""
        return [
            (finding["kind"], {(Path(site["file"]).name, site["line"]) for site in finding["sites"]})
            for finding in done.summary["findings"]
        ]


@pytest.fixture(scope="module")
def project(tmp_path_factory, cpp_cache, cpp_compiler):
    return Project(tmp_path_factory.mktemp("project"), cpp_cache)
