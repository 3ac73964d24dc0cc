"""`load_operator`: an operator project as a Python function."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from ascemu.cpp.builds.recipe import Defines, Paths
from ascemu.cpp.operators.call import OperatorCall
from ascemu.cpp.operators.driver import Driver
from ascemu.cpp.operators.host_library import OperatorTiling
from ascemu.cpp.operators.launching import OperatorLaunch
from ascemu.cpp.operators.options import plain
from ascemu.cpp.operators.project import Project
from ascemu.emulator.diagnostics.errors import UsageError


class Operator:
    """An operator project as a Python function. `load_operator` returns it.

    Call it with inputs in order or by name, and with attributes and any outputs by name.
    It returns its outputs, as the kind of array that it was given. With device buffers it does not wait, and `stream=`
    chooses the stream.
    """

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.__name__ = driver.definition.type
        #: The launch of the latest call, or None if that launched nothing.
        self.last_launch: OperatorLaunch | None = None

    def __repr__(self) -> str:
        d = self.driver.definition
        given = [p.name for p in d.inputs]
        for a in d.attributes:
            default = str(np.float32(a.default)) if isinstance(a.default, float) else repr(a.default)  # a C float
            given.append(a.name if a.is_required else f"{a.name}={default}")
        return f"<operator {d.type}({', '.join(given)}) -> {', '.join(p.name for p in d.outputs)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.driver.project, self.__name__)

    def __enter__(self) -> Operator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End its processes now, rather than when it is dropped. A later call starts afresh."""
        self.driver.close()

    def tiling(self, /, *inputs: Any, **named: Any) -> OperatorTiling:
        """What the tiling function chooses for a call, without a launch."""
        tiling = OperatorCall(self.driver, inputs, named).plan.tiling
        if tiling is None:
            raise UsageError(f"every output of {self.__name__} is empty, so this call is neither tiled nor launched")
        return tiling

    def __call__(self, /, *inputs: Any, **named: Any) -> Any:
        self.last_launch = None
        call = OperatorCall(self.driver, inputs, named)
        self.last_launch = call.launch()
        outputs = call.results(self.last_launch)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)


def _load(project: Project, name: str | None) -> Operator:
    drivers = Driver.all(project)
    chosen = [driver for driver in drivers if plain(driver.definition.type) == plain(name or project.folder.name)]
    if not chosen and (name or len(drivers) > 1):
        defined = ", ".join(driver.definition.type for driver in drivers)
        raise UsageError(f"{project.folder} defines {defined}" + (f", not {name}" if name else "; choose with name="))
    return Operator((chosen or drivers)[0])


def load_operator(
    folder: str | os.PathLike[str], *, name: str | None = None, include_dirs: Paths = (), defines: Defines = ()
) -> Operator:
    """Build the operator whose `op_host` and `op_kernel` are in `folder`. `name` chooses one of several.

    The host code is built now. The kernel is built when it is first called with a combination of types and a key.
    """
    if not isinstance(name, str | None):
        raise UsageError(f"name is an operator's type, such as 'AddCustom', not {name!r}")
    return _load(Project.at(folder, include_dirs, defines), name)
