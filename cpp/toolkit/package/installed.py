"""Finds the operator behind a call that a program makes through a package's library."""

from __future__ import annotations

import struct
import sys
from collections.abc import Sequence
from typing import Any

from ascemu import host
from ascemu.cpp.aclnn import calls
from ascemu.cpp.aclnn.library import Calls, LinkedCalls
from ascemu.cpp.aclnn.signature import LAUNCH_PARAMETERS, signatures
from ascemu.cpp.operators.driver import Driver
from ascemu.cpp.operators.host_library import HostLibrary
from ascemu.cpp.programs.program import Program
from ascemu.cpp.toolkit.package import sources
from ascemu.cpp.toolkit.package.contents import Package
from ascemu.cpp.toolkit.package.generated import LENGTH_DIGITS
from ascemu.cpp.toolkit.package.projects import Listed
from ascemu.emulator.diagnostics.errors import UsageError

_NUMBERS = {"bool": "?", "double": "d", "int64_t": "q", "uint64_t": "Q"}


def _root(package: Package) -> str:
    """A package runs what it was built from. While the user's own files still hold that, findings can name them."""
    changed = sources.changed(package.files)
    if changed is None:
        return ""
    print(
        f"ascemu: {changed} is not as it was when the package {package.name} was built, so the package's own copy runs",
        file=sys.stderr,
    )
    return sources.copied(package)


class _LoadedPackage:
    """One package in one program. A3 runs what was built for A2, and the reverse, if there is nothing for itself."""

    def __init__(self, package: Package, device: host.Device) -> None:
        self.name = package.name
        self._drivers: list[Driver] = []
        self._calls: dict[str, Calls] = {}
        for chip in sorted(package.kernels, key=lambda chip: not device.chip.name.lower().startswith(chip))[:1]:
            root, kernels = _root(package), package.kernels[chip]
            library = HostLibrary(Listed.of(package.host.under(root), root + package.home), device, chip)
            for definition in library.definitions:
                if kernel := kernels.get(definition.type):
                    self._drivers.append(
                        Driver(Listed.of(kernel.under(root), root + package.home), library, definition)
                    )

    def calls(self, prefix: str) -> Calls:
        if prefix not in self._calls:
            pairs = ((driver, one) for driver in self._drivers for one in signatures(driver.definition, prefix))
            self._calls[prefix] = {name: pair for pair in pairs for name in (pair[1].prepare, pair[1].launch)}
        return self._calls[prefix]


class _Packages(dict[int, _LoadedPackage]):
    """By the address of their contents."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def __missing__(self, pointer: int) -> _LoadedPackage:
        size_bytes = int(self._program.read(pointer, LENGTH_DIGITS))
        package = Package.unpacked(self._program.read(pointer + LENGTH_DIGITS, size_bytes))
        return self.setdefault(pointer, _LoadedPackage(package, self._program.device))


def _unpacked(program: Program, pointer: int, kinds: Sequence[str]) -> list[Any]:
    """The members of a struct, from their C types."""
    layout = struct.Struct("".join(_NUMBERS.get(kind, "P") for kind in kinds))
    values = zip(kinds, layout.unpack(program.read(pointer, layout.size)), strict=True)
    return [(program.read_text(value) if value else None) if kind == "char*" else value for kind, value in values]


def call(
    contents: int, prefix: str, name: str, thread: int, arguments: int, has_room: bool, program: Program, site: int
) -> Any:
    """Run a call of the package whose contents are at that address. Returns its status and two outputs."""
    package = program.kept(_Packages)[contents]
    if name not in package.calls(prefix):
        raise UsageError(f"{name} cannot run: the package {package.name} was built without a kernel for it")
    program.kept(LinkedCalls)[name] = _, signature = package.calls(prefix)[name]
    if name == signature.launch:
        given = _unpacked(program, arguments, [c_type for _, c_type in LAUNCH_PARAMETERS])
        return calls.call(name, thread, *given, program=program, site=site), None, None
    given = _unpacked(program, arguments, [slot.kind for slot in signature.slots])
    return calls.call(name, thread, has_room, *given, program=program, site=site)
