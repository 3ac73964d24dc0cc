"""Calls that run on the vector pipe. The package exports what its modules list in their `__all__`."""

import types as _types
import typing as _typing

from ascemu.lang.vector.absent import *  # noqa: F403
from ascemu.lang.vector.casts import *  # noqa: F403
from ascemu.lang.vector.comparisons import *  # noqa: F403
from ascemu.lang.vector.elementwise import *  # noqa: F403
from ascemu.lang.vector.fills import *  # noqa: F403
from ascemu.lang.vector.gathers import *  # noqa: F403
from ascemu.lang.vector.masks import *  # noqa: F403
from ascemu.lang.vector.params import *  # noqa: F403
from ascemu.lang.vector.reductions import *  # noqa: F403
from ascemu.lang.vector.slices import *  # noqa: F403
from ascemu.lang.vector.sorting import *  # noqa: F403
from ascemu.lang.vector.transposes import *  # noqa: F403

if not _typing.TYPE_CHECKING:  # A type checker cannot read a computed list. Without one, it follows the imports above.
    __all__ = [n for n, value in globals().items() if n[0] != "_" and not isinstance(value, _types.ModuleType)]
