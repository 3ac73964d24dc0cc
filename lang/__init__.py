"""What a kernel calls, under pyasc's names.

The folders are layers. Each imports only those below it, and none imports another on its own line:

    compat                   pyasc's modules, `import asc`, and the stand-in for torch_npu
    kernel                   `jit`, its options and the arguments of a launch
    adv                      the library and the Matmul object
    cube, scalar, syntax     the cube's calls; the scalar unit's; the rewriting of a kernel's Python
    sync, vector             flags and barriers; the vector unit's calls
    memory                   tensors, queues, pools and copies
    calling, values          what every call is built from; run-time numbers, arrays and structs
    pyasc, enums, dtypes     what pyasc has and accepts; the shared vocabulary
"""

import importlib as _importlib
import types as _types
import typing as _typing

from ascemu.lang import _cube
from ascemu.lang.dtypes import *  # noqa: F403
from ascemu.lang.enums import *  # noqa: F403
from ascemu.lang.kernel.insert_sync import *  # noqa: F403
from ascemu.lang.kernel.jit import *  # noqa: F403
from ascemu.lang.kernel.options import *  # noqa: F403
from ascemu.lang.memory.copy import *  # noqa: F403
from ascemu.lang.memory.pools import *  # noqa: F403
from ascemu.lang.memory.queues import *  # noqa: F403
from ascemu.lang.memory.tensor import *  # noqa: F403
from ascemu.lang.memory.tensor_list import *  # noqa: F403
from ascemu.lang.memory.tiling_data import *  # noqa: F403
from ascemu.lang.memory.watches import *  # noqa: F403
from ascemu.lang.pyasc.names import PYASC_NAMES as _PYASC_NAMES
from ascemu.lang.pyasc.refusal import refuse as _refuse
from ascemu.lang.scalar.bits import *  # noqa: F403
from ascemu.lang.scalar.cache import *  # noqa: F403
from ascemu.lang.scalar.debug import *  # noqa: F403
from ascemu.lang.scalar.system import *  # noqa: F403
from ascemu.lang.sync.cores import *  # noqa: F403
from ascemu.lang.sync.pipes import *  # noqa: F403
from ascemu.lang.sync.workspace import *  # noqa: F403
from ascemu.lang.syntax.loops import range as range
from ascemu.lang.syntax.loops import static_range as static_range
from ascemu.lang.values.arrays import Array as Array
from ascemu.lang.values.arrays import array as array
from ascemu.lang.values.arrays import number as number
from ascemu.lang.values.constexpr import ConstExpr as ConstExpr
from ascemu.lang.values.numbers import RuntimeNumber as RuntimeNumber
from ascemu.lang.values.numbers import ceildiv as ceildiv
from ascemu.lang.values.structs import *  # noqa: F403
from ascemu.lang.vector import *  # noqa: F403

_MATMUL_ENUMS = (
    "BatchMode", "BatchOutMode", "CubeFormat", "DecompressionMode", "IterateMode", "IterateOrder", "LayoutMode",
    "MatmulConfigMode", "MatmulPolicy", "ScheduleType",
)  # fmt: skip

if _typing.TYPE_CHECKING:
    from ascemu.lang import adv as adv
    from ascemu.lang.cube import *  # noqa: F403
else:

    def __getattr__(name):
        """Loads the larger parts when they are first used, and refuses what is not emulated."""
        if name == "adv":
            return _importlib.import_module(f"{__name__}.adv")
        if name in ("lib", "runtime"):
            return _importlib.import_module(f"{__name__}.compat.{name}")
        if name in ("basic", "core", "fwk", "language"):
            facade = _importlib.import_module(f"{__name__}.compat.modules").facade
            return facade("asc.language" if name == "language" else f"asc.language.{name}")
        if name in _MATMUL_ENUMS:
            return getattr(_importlib.import_module(f"{__name__}.adv.matmul.enums"), name)
        if name == "__all__" or not name.startswith("_"):
            globals().update(_cube.names())
            if name in globals():
                return globals()[name]
        if name == "__all__":
            loaded = [n for n, value in globals().items() if n[0] != "_" and not isinstance(value, _types.ModuleType)]
            return ["adv", *_MATMUL_ENUMS, *loaded]
        _refuse("asc", name, _PYASC_NAMES["asc"])

    def __dir__():
        return sorted([*__getattr__("__all__"), "lib", "runtime"])
