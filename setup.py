"""Installs the top-level folders under the `ascemu` namespace, and compiles the hot modules where it can.

The compiled modules are the same Python source, with the C types that `native/` declares for them. Without a C
compiler, or with ASCEMU_PURE=1, the package installs as plain Python and gives the same results more slowly.
"""

import os
import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

LAYERS = ["emulator", "host", "lang", "kernels", "cpp", "tools"]
HOT = [
    *("emulator/block", "emulator/clocks", "emulator/diagnostics/sites"),
    *("emulator/library/queues", "emulator/units/gm_port"),
    *(f"emulator/checks/{name}" for name in ("operands", "unwritten")),
    *(f"emulator/isa/{name}" for name in ("banks", "copy", "instruction")),
    *(f"emulator/memory/{name}" for name in ("cells", "operand", "range_map", "tensor")),
    *(f"emulator/scalar/{name}" for name in ("pipe", "unit")),
    *(f"emulator/state/{name}" for name in ("block", "core", "gm_log", "ordering", "registers")),
    *(f"emulator/timing/{name}" for name in ("footprints", "l2", "memory_system", "pipes")),
    *("lang/calling/events", "lang/calling/origin", "lang/sync/pipes", "lang/values/numbers"),
    *(f"lang/memory/{name}" for name in ("copy", "pools", "queues", "tensor")),
    *(f"lang/vector/{name}" for name in ("_context", "_forms", "_replay")),
]
DIRECTIVES = {"language_level": 3, "annotation_typing": False, "auto_pickle": False}


class BuildAllOrNothing(build_ext):
    """The compiled modules share their classes' layouts, so none is built or installed without the others."""

    def run(self) -> None:
        self.parallel, self.force = os.cpu_count(), True
        try:
            translated = cythonize(
                self.extensions,
                include_path=["native"],
                build_dir="build/c",
                compiler_directives=DIRECTIVES,
                force=True,
            )
            for extension, in_c in zip(self.extensions, translated, strict=True):
                extension.sources = in_c.sources
            super().run()
        except Exception as error:
            print(f"ascemu: installing as plain Python, since compiling failed: {error}", file=sys.stderr)
            for folder in (self.build_lib, *LAYERS):
                for module in Path(folder).rglob("*.so"):
                    module.unlink()
            self.extensions = []


def extensions() -> list[Extension]:
    flags = ["-O1", "-g0"]
    hot = [Extension(f"ascemu.{path.replace('/', '.')}", [f"{path}.py"], extra_compile_args=flags) for path in HOT]
    half = Extension("ascemu.emulator._f16c", ["native/f16c.c"], [numpy.get_include()], extra_compile_args=flags)
    return [*hot, half]


setup(
    packages=[f"ascemu.{name}" for name in find_packages(include=[*LAYERS, *(f"{layer}.*" for layer in LAYERS)])],
    package_dir={f"ascemu.{layer}": layer for layer in LAYERS},
    package_data={
        "": ["py.typed", "**/*.toml", "**/*.csv", "**/*.h", "**/*.cpp", "**/*.html", "**/*.css", "**/*.js"],
        "ascemu.cpp.toolkit": ["files/**/*"],
    },
    ext_modules=[] if os.environ.get("ASCEMU_PURE") == "1" else extensions(),
    cmdclass={"build_ext": BuildAllOrNothing},
)
