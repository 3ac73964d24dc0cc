"""`ICPU_RUN_KF`. Its kernel has all of the workspace that it is given, because the library keeps one of its own."""

import functools

from ascemu.cpp.api import debug
from ascemu.cpp.programs.program import Program
from ascemu.emulator.diagnostics import sites
from ascemu.lang.scalar.system import SYSTEM_WORKSPACE_BYTES


class _CpuRuns:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.is_running = False

    @functools.cached_property
    def system_workspace(self) -> int:
        return debug.allocate(SYSTEM_WORKSPACE_BYTES, self.program, sites.UNKNOWN)


def begin(program: Program) -> None:
    program.device.synchronize()
    program.kept(_CpuRuns).is_running = True


def end(program: Program) -> None:
    program.device.synchronize()
    program.kept(_CpuRuns).is_running = False


def is_running(program: Program) -> bool:
    """A cube core's block may ask from another process than the one that launched it."""
    return program.principal.kept(_CpuRuns).is_running


def system_workspace(program: Program) -> int:
    return program.principal.kept(_CpuRuns).system_workspace
