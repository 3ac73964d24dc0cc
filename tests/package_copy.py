"""A copy of the package that a test can add to."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


class PackageCopy:
    """A copy of ascemu, with a build cache of its own."""

    def __init__(self, folder):
        self.folder = folder
        for layer in ("emulator", "host", "lang", "kernels", "cpp", "tools"):
            shutil.copytree(ROOT / layer, folder / "ascemu" / layer)

    def python(self, *arguments):
        environment = {**os.environ, "PYTHONPATH": str(self.folder), "ASCEMU_CACHE_DIR": str(self.folder / "cache")}
        return subprocess.run(
            [sys.executable, *arguments], cwd=self.folder, env=environment, capture_output=True, text=True
        )

    def run(self, name, text):
        if not (self.folder / name).exists():
            (self.folder / name).write_text(text)
        return self.python("-c", "import sys; from ascemu.tools.cli import main; sys.exit(main())", "run", name)
