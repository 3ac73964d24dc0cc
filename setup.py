"""Installs the top-level folders under the `ascemu` namespace."""

from setuptools import find_packages, setup

LAYERS = ["emulator", "host", "lang", "kernels", "cpp", "tools"]

setup(
    packages=[f"ascemu.{name}" for name in find_packages(include=[*LAYERS, *(f"{layer}.*" for layer in LAYERS)])],
    package_dir={f"ascemu.{layer}": layer for layer in LAYERS},
    package_data={"": ["py.typed", "**/*.toml", "**/*.h", "**/*.cpp", "**/*.html", "**/*.css", "**/*.js"]},
)
