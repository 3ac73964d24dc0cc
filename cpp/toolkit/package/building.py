"""Compiles a package's host code and kernels, so that a mistake in them fails the project's build."""

from __future__ import annotations

import sys

from ascemu import host
from ascemu.cpp.operators.driver import Driver
from ascemu.cpp.operators.host_library import HostLibrary
from ascemu.cpp.toolkit.package import sources
from ascemu.cpp.toolkit.package.contents import BuildSettings, Package
from ascemu.cpp.toolkit.package.facts import Facts
from ascemu.cpp.toolkit.package.projects import Listed
from ascemu.emulator.diagnostics.errors import AscemuError, UsageError


def defined(build: BuildSettings, home: str, chip: str, device: host.Device) -> HostLibrary:
    """The host code, built and asked for its definitions."""
    library = HostLibrary(Listed.of(build, home), device, chip)
    if not library.definitions:
        raise UsageError(f"none of {', '.join(build.sources)} defines an operator with OP_ADD")
    return library


def _compile(driver: Driver) -> None:
    """One key for each combination of types. The others are compiled when a call first needs them."""
    for column in driver.definition.columns():
        keys = sorted(driver.kernels.survey(column).keys()) or [0]
        next(filter(None, (driver.kernels.instance(column, key) for key in keys)), None)


def build(facts: Facts, device: host.Device) -> Package:
    home, host_code = facts.words("home")[0], facts.host()
    kernels: dict[str, dict[str, BuildSettings]] = {chip: {} for chip in facts.words("chips")}
    compiled: list[object] = []
    for chip, built in kernels.items():
        library = defined(host_code, home, chip, device)
        for definition in library.definitions:
            if not definition.is_configured and facts.words("only_configured"):
                continue
            try:
                kernel = facts.kernel(definition, chip)
                if (work := (kernel, definition.type, definition.columns())) not in compiled:
                    _compile(Driver(Listed.of(kernel, home), library, definition))
                    compiled.append(work)
                built[definition.type] = kernel
            except AscemuError as error:
                if not facts.words("skips_failures"):
                    raise
                print(f"{error.message}\nascemu: {definition.type} is skipped for {chip}", file=sys.stderr)
    builds = [kernel for built in kernels.values() for kernel in built.values()]
    if kernels and not builds:
        raise UsageError(f"the package {facts.package} has no operator that builds for {' or '.join(kernels)}")
    return Package(facts.package, home, host_code, kernels, sources.gathered([host_code, *builds]))
