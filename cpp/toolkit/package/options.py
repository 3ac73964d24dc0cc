"""The compiler options of a package's host code and kernels."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from ascemu.cpp.builds.recipe import Recipe
from ascemu.cpp.toolkit import flags, folder
from ascemu.cpp.toolkit.package.contents import BuildSettings
from ascemu.emulator.diagnostics.errors import NotEmulated

# These are for the toolkit's packager, and choose which binaries it makes and keeps. Here each is made when needed.
_FOR_PACKAGER = re.compile(
    r"""(?<![^;])(?:--kernel-template-input=(["']).*?\1
      | --(?:tiling_key|kernel-template-input|kernel-json-file|input-param-file|op_\w+|save-temp-files|oom)\b[^;]*
      | -sanitizer\b)""",
    re.VERBOSE,
)


def _build(sources: Iterable[str], request: flags.CompilerRequest) -> BuildSettings:
    """The toolkit's own folders are left out, since every build has its headers."""
    checked = Recipe.of([*sources], request.include_dirs, request.defines, request.includes)
    own = [path for path in checked.include_dirs if not Path(path).is_relative_to(folder.path())]
    own = [path for path in own if not folder.is_real_toolkit(path)]
    return BuildSettings(checked.sources, own, checked.includes, checked.defines, request.auto_sync)


def for_host(sources: Iterable[str], words: Sequence[str]) -> BuildSettings:
    """Only the preprocessor's flags count."""
    request = flags.parse([part for word in words for part in _unshelled(word)])
    if request.includes:
        raise NotEmulated("-include for an operator's host code", "include the header in the source")
    return _build(sources, request)


def _unshelled(word: str) -> list[str]:
    return shlex.split(word.removeprefix("SHELL:")) if word.startswith("SHELL:") else [word]


def for_kernel(source: Path, words: Sequence[str]) -> BuildSettings:
    """As in the toolkit, a word may name a variable of the environment. Flags that only tune the code are dropped."""
    kept = filter(None, _FOR_PACKAGER.sub("", ";".join(words)).split(";"))
    split = (part for word in kept for part in ([word] if word.startswith(("-I", "-D")) else word.split()))
    return _build([os.fspath(source)], flags.parse([*map(os.path.expandvars, split)]))
