"""The options of `jit` and of a launch, under pyasc's names."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ascemu.emulator.diagnostics.errors import NotEmulated, UsageError
from ascemu.emulator.hardware.architecture import KernelType
from ascemu.host import Stream

__all__ = ["CodegenOptions", "CompileOptions", "LaunchOptions"]

# Flags that change only how the compiler works or what it warns of.
_NEUTRAL_FLAG = re.compile(r"-g|-O[123]|-w|-W[a-z].*")
_DEBUG_FLAG = re.compile(r"-DASCENDC_(DUMP(=[01])?|TIME_STAMP_ON)")


@dataclasses.dataclass
class CodegenOptions:
    """How pyasc's front end works. Neither changes what a kernel does."""

    capture_exceptions: bool = True
    ir_multithreading: bool = True


@dataclasses.dataclass
class CompileOptions:
    """How a kernel is built. `auto_sync=None` leaves the choice to the device, whose default is on."""

    debug: bool = False
    strip_loc: bool = False
    verify_sync: bool = False
    print_ir_before_all: bool = False
    run_passes: bool = True
    kernel_type: KernelType | None = None
    opt_level: int | None = 3
    auto_sync: bool | None = None
    auto_sync_log: str | None = ""
    bisheng_options: Sequence[str] | None = None
    always_compile: bool = False
    matmul_cube_only: bool = False
    insert_sync: bool | None = None


@dataclasses.dataclass(frozen=True)
class LaunchOptions:
    """What goes between the brackets of `kernel[core_num, stream]`."""

    core_num: int = 0
    stream: Stream | None = None


def _names(options: type[Any]) -> frozenset[str]:
    return frozenset(field.name for field in dataclasses.fields(options))


_COMPILE_OPTIONS = _names(CompileOptions)
OPTION_NAMES = _names(CodegenOptions) | _COMPILE_OPTIONS | _names(LaunchOptions)
_NOT_SWITCHES = {"kernel_type", "opt_level", "auto_sync_log", "bisheng_options"}


class OptionError(UsageError, RuntimeError):
    """An option has an unknown name or a bad value. pyasc raises RuntimeError for that."""


def compile_options(given: Mapping[str, Any]) -> CompileOptions:
    """The options among `given` that bear on a launch, once all are known to be valid."""
    if unknown := sorted(given.keys() - OPTION_NAMES):
        raise OptionError(f"jit has no option {', '.join(unknown)}; it has {', '.join(sorted(OPTION_NAMES))}")
    for name, value in given.items():
        if name in _names(LaunchOptions):
            raise OptionError(f"{name} goes between the brackets of a launch: kernel[core_num, stream](...)")
        if name not in _NOT_SWITCHES and value not in (True, False, None):
            raise OptionError(f"{name} must be True or False, not {value!r}")
    options = CompileOptions(**{name: value for name, value in given.items() if name in _COMPILE_OPTIONS})
    if not isinstance(options.kernel_type, KernelType | None):
        raise OptionError(f"kernel_type must be a config.KernelType, not {options.kernel_type!r}")
    if options.opt_level not in (1, 2, 3):
        raise OptionError(f"opt_level must be 1, 2 or 3, not {options.opt_level!r}")
    if options.print_ir_before_all or not options.run_passes or options.auto_sync_log:
        name = (
            "auto_sync_log" if options.auto_sync_log else "print_ir_before_all" if options.run_passes else "run_passes"
        )
        raise NotEmulated(f"the option {name}={given[name]!r}", "kernels run without pyasc's compiler")
    if isinstance(options.bisheng_options, str):
        raise OptionError("bisheng_options must be a sequence of flags, not one string")
    for flag in options.bisheng_options or ():
        if not (_NEUTRAL_FLAG.fullmatch(flag) or _DEBUG_FLAG.fullmatch(flag)):
            raise NotEmulated(f"the compiler flag {flag}")
    return options
