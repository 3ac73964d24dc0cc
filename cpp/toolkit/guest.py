"""A process that ascemu did not start: a program that a project built, or Python with an extension loaded."""

from __future__ import annotations

import functools
import os
from pathlib import Path

from ascemu import host
from ascemu.cpp.bridge.channel import Channel
from ascemu.cpp.bridge.entries import KernelEntry
from ascemu.cpp.builds.image import Image
from ascemu.cpp.errors import CppError
from ascemu.cpp.programs.program import Program
from ascemu.cpp.toolkit.binaries import BuiltFile
from ascemu.emulator.hardware.architecture import CoreKind


class LoadedFiles:
    """The files that a process has loaded."""

    def __init__(self, pid: int) -> None:
        self._process = Path("/proc", str(pid))
        self._binaries: dict[str, BuiltFile] = {}

    def _code(self) -> dict[range, str]:
        rows = (os.fsdecode(line).split(maxsplit=5) for line in (self._process / "maps").read_bytes().splitlines())
        spans = ((row[0].split("-"), row[5]) for row in rows if "x" in row[1] and os.path.isfile(row[-1]))
        return {range(int(start, 16), int(end, 16)): file for (start, end), file in spans}

    def _binary(self, path: str) -> BuiltFile:
        if path not in self._binaries:
            binary = BuiltFile(path)
            binary.require_current()
            self._binaries[path] = binary
        return self._binaries[path]

    def named(self, file: str) -> BuiltFile | None:
        """By the loader's name for it, which is empty for the executable and may be relative."""
        path = os.path.realpath(self._process / "cwd" / file if file else self._process / "exe")
        return self._binary(path) if os.path.isfile(path) else None

    def at(self, address: int) -> BuiltFile:
        path = next((file for span, file in self._code().items() if address in span), None)
        if path is None:
            raise CppError("a library with kernels was deleted or replaced while it was loaded")
        return self._binary(path)

    def chip(self) -> str | None:
        """The one that its code was built for, if the build named any."""
        chips = sorted({chip for file in self._code().values() for chip in self._binary(file).chips})
        if len(chips) > 1:
            raise CppError(f"the program's parts were built for different chips: {', '.join(chips)}")
        return chips[0] if chips else None

    @property
    def is_debugged(self) -> bool:
        return "TracerPid:\t0\n" not in (self._process / "status").read_text(errors="replace")

    @property
    def command(self) -> str:
        return os.fsdecode((self._process / "cmdline").read_bytes().partition(b"\0")[0])


class Guest(Program):
    """Its kernels run in its own process, where a debugger sees them, unless that has lost their lines."""

    def __init__(
        self, channel: Channel, loaded: LoadedFiles, device: host.Device, *, patience_seconds: int, serve: bool = False
    ) -> None:
        super().__init__(channel, device, auto_sync=None, patience_seconds=patience_seconds, serve=serve)
        self.loaded = loaded
        self._home_of = functools.cache(self._find_home)

    def _find_home(self, address: int) -> BuiltFile:
        binary = self.loaded.at(address)
        self.remark_on(binary.image)
        return binary

    def described(self, file: str) -> BuiltFile | None:
        binary = self.loaded.named(file)
        return binary if binary and binary.has_lines and (binary.calls_runtime or not file) else None

    def image_of(self, kernel: KernelEntry) -> Image:
        return self._home_of(kernel.address).image

    def runner_of(self, kernel: KernelEntry, image: Image, kind: CoreKind) -> Program:
        runner = super().runner_of(kernel, image, kind)
        can_run = self.has_ended or (self._home_of(kernel.address).has_lines and not self.is_pythons)
        return runner if runner is not self or can_run else self.serving_also(image)
