"""The high-level library: math, activations, normalisations and Matmul. See library.md and matmul.md in the manual.

Every file in this folder whose name begins with a letter is imported, and what its `__all__` lists is exported.
"""

from importlib import import_module as _import_module
from pathlib import Path as _Path
from typing import TYPE_CHECKING

from ascemu.lang.pyasc.names import PYASC_NAMES as _PYASC_NAMES
from ascemu.lang.pyasc.refusal import refuse as _refuse

if TYPE_CHECKING:
    # Only type checkers read this list, since they cannot follow the search below.
    # ruff: noqa: F403
    from ascemu.lang.adv.activation import *
    from ascemu.lang.adv.attention import *
    from ascemu.lang.adv.channels import *
    from ascemu.lang.adv.filling import *
    from ascemu.lang.adv.gating import *
    from ascemu.lang.adv.layout import *
    from ascemu.lang.adv.math import *
    from ascemu.lang.adv.matmul import *
    from ascemu.lang.adv.normalization import *
    from ascemu.lang.adv.quantization import *
    from ascemu.lang.adv.reduction import *
    from ascemu.lang.adv.selection import *
    from ascemu.lang.adv.softmaxes import *
    from ascemu.lang.adv.sorting import *
    from ascemu.lang.adv.special import *
    from ascemu.lang.adv.statistics import *
else:

    def _find_exports():
        found = {}
        for file in sorted(_Path(__file__).parent.glob("[a-z]*.py")):
            module = _import_module(f"{__name__}.{file.stem}")
            if twice := sorted(found.keys() & module.__all__):
                raise ImportError(f"{file} exports {', '.join(twice)}, and so does another file of the library")
            found |= {name: getattr(module, name) for name in module.__all__}
        return found

    _EXPORTS = _find_exports()
    globals().update(_EXPORTS)

    def __getattr__(name):
        """Matmul is loaded when it is first asked for."""
        if name == "__all__" or not name.startswith("_"):
            matmul = _import_module(f"{__name__}.matmul")
            if name == "__all__":
                return sorted([*_EXPORTS, *matmul.__all__])
            if name in matmul.__all__:
                return getattr(matmul, name)
        _refuse("asc.adv", name, _PYASC_NAMES["asc.adv"])

    def __dir__():
        return __getattr__("__all__")
