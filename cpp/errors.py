"""What goes wrong when building or running Ascend C source."""

from collections.abc import Mapping

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import AscemuError, NotEmulated


class CppError(AscemuError):
    """A program did not build, or did not run to its end. The message has the user's line."""

    def __str__(self) -> str:
        return self.message


class CompilerMissing(CppError):
    """This machine cannot build C++."""


class CompileError(CppError):
    """The compiler rejected the source."""


class Crash(CppError):
    """The program crashed, or a kernel exited or looped without end."""


class OperatorError(CppError):
    """An operator's tiling function or inference refused a call. The message has the lines that it logged."""


class MissingNames(NotEmulated):
    """The source uses names that the emulator lacks. `names` has the first use of each."""

    def __init__(self, names: Mapping[str, tuple[str, int]], reasons: Mapping[str, str], output: str = "") -> None:
        super().__init__(", ".join(names))
        self.names = dict(names)
        self.site = sites.site_of(*next(iter(names.values())))
        #: All that the compiler said, which includes what follows from the missing names.
        self.compiler_output = output
        lines = [
            f"  {file}:{line}: {name}" + (f": {reasons[name]}" if name in reasons else "")
            for name, (file, line) in names.items()
        ]
        heading = "this name is" if len(names) == 1 else f"these {len(names)} names are"
        self.message = "\n".join([f"{heading} not emulated, or misspelt:", *lines])

    def __str__(self) -> str:
        return self.message
