"""Installs the top-level folders under the `ascemu` namespace, and compiles the hot modules where it can.

The compiled modules are the same Python source, with the C types that `native/` declares for them, and
`native/compiled.py` lists them. Without a C compiler, or with ASCEMU_PURE=1, the package installs as plain Python and
gives the same results more slowly.
"""

import os
import runpy
import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

COMPILED = runpy.run_path("native/compiled.py")
LAYERS = COMPILED["LAYERS"]
DIRECTIVES = {"language_level": 3, "annotation_typing": False, "auto_pickle": False}


class BuildAllOrNothing(build_ext):
    """The compiled modules share their classes' layouts, so none is built or installed without the others."""

    def run(self) -> None:
        self.parallel, self.force = os.cpu_count(), True
        self.remove_compiled()
        if os.environ.get("ASCEMU_PURE") == "1":
            self.extensions = []
            return
        try:
            translated = cythonize(
                self.extensions,
                include_path=["native"],
                build_dir="build/c",
                compiler_directives=DIRECTIVES,
                force=True,
                nthreads=self.parallel,
            )
            for extension, in_c in zip(self.extensions, translated, strict=True):
                extension.sources = in_c.sources
            super().run()
        except Exception as error:
            print(f"ascemu: installing as plain Python, since compiling failed: {error}", file=sys.stderr)
            self.remove_compiled()
            self.extensions = []

    def remove_compiled(self) -> None:
        """A compiled file hides its module's source, so none may outlast the build that it belongs to."""
        in_place = COMPILED["built_files"](Path()) if self.inplace or self.editable_mode else []
        for file in [*Path(self.build_lib).rglob("*.so"), *in_place]:
            file.unlink()


def extensions() -> list[Extension]:
    flags = ["-O1", "-g0"]
    return [
        Extension(f"ascemu.{module.replace('/', '.')}", [source], [numpy.get_include()], extra_compile_args=flags)
        for module, source in COMPILED["SOURCES"].items()
    ]


setup(
    packages=[f"ascemu.{name}" for name in find_packages(include=[*LAYERS, *(f"{layer}.*" for layer in LAYERS)])],
    package_dir={f"ascemu.{layer}": layer for layer in LAYERS},
    package_data={
        "": ["py.typed", "**/*.toml", "**/*.csv", "**/*.h", "**/*.cpp", "**/*.html", "**/*.css", "**/*.js"],
        "ascemu.cpp.toolkit": ["files/**/*"],
    },
    ext_modules=extensions(),
    cmdclass={"build_ext": BuildAllOrNothing},
)
