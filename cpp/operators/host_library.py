"""An operator's host code, built as a library and run in a process of its own."""

from __future__ import annotations

import itertools
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Final, NamedTuple

import attrs
import numpy as np

from ascemu import host
from ascemu.cpp.bridge.process import Ended
from ascemu.cpp.builds.building import build
from ascemu.cpp.builds.recipe import Recipe
from ascemu.cpp.builds.toolchain import HERE, call
from ascemu.cpp.errors import Crash, OperatorError
from ascemu.cpp.operators.definition import ATTRIBUTE_KINDS, CHIP, Definition, Tensors
from ascemu.cpp.operators.layouts import Number
from ascemu.cpp.operators.project import Project
from ascemu.cpp.programs.module import Module
from ascemu.cpp.programs.program import Program
from ascemu.emulator.checks.loops import PATIENCE_SECONDS
from ascemu.emulator.diagnostics.errors import UsageError

MAX_TILING_BYTES: Final = 256 << 10
# As in ascemu/operator_driver.h.
TILING, SHAPES, TYPES, RANGES = range(4)
_STAGES: Final = ("tiling function", "shape inference", "type inference", "inference of shape ranges")
_HERE: Final = HERE / "operators"


@attrs.frozen
class OperatorTiling:
    """What an operator's tiling function chose for one call. `Operator.tiling` returns it."""

    #: The tiling key, which selects the kernel's branch or template instance.
    key: int
    block_dim: int
    #: The bytes of each workspace that it asked for.
    workspace_sizes: tuple[int, ...]
    #: The bytes of the tiling struct, as the kernel receives them.
    data: bytes
    #: What it gave `SetScheduleMode`. With 1, the launch waits until all of its cores are free.
    schedule_mode: int = 0
    #: The fields of the struct that it filled through `GetTilingData`, as far as they are known.
    layout: tuple[Number, ...] = attrs.field(default=(), repr=False)


class TilingField(NamedTuple):
    is_struct: bool
    is_array: bool
    type: str
    name: str
    length: int


class TilingStruct(NamedTuple):
    """One from `BEGIN_TILING_DATA_DEF`, and the name under which it is registered."""

    registered_as: str
    name: str
    fields: list[TilingField]


#: What the host code has printed, in order: each piece, and whether it was for standard error.
Printed = list[tuple[bytes, bool]]


def _pass_on(printed: Printed) -> None:
    for is_error, pieces in itertools.groupby(printed, key=lambda piece: piece[1]):
        print(_text(pieces), end="", file=sys.stderr if is_error else sys.stdout, flush=True)


def _text(printed: Iterable[tuple[bytes, bool]]) -> str:
    return b"".join(text for text, _ in printed).decode(errors="replace")


class _Exchange:
    """What passes to and from the process during one call."""

    def __init__(self, _: Program) -> None:
        self.request: Any = None
        self.answers: list[Any] = []
        self.printed: Printed = []


def request(program: Program) -> Any:
    return program.kept(_Exchange).request


def answer(*values: Any, program: Program) -> None:
    program.kept(_Exchange).answers.append(values)


def log(text: bytes, is_error: bool, program: Program) -> None:
    program.kept(_Exchange).printed.append((text, is_error))


def unresolved(symbol: str, program: Program, site: int) -> None:
    what = f"calls {_demangled([symbol])[0]}, which none of the sources that are built for this chip defines"
    raise program.crash(None, what, site)


def _demangled(symbols: Sequence[str]) -> list[str]:
    return call(["c++filt", "--no-recurse-limit", *symbols]).stdout.splitlines()


def recipe_of(project: Project) -> Recipe:
    """The host's sources, and as many of the library's shared ones as they call into."""
    sources: list[Path] = project.host_sources()
    if not sources:
        raise UsageError(f"{project.folder / 'op_host'} has no source")
    folders = project.host_include_dirs()
    while True:
        files = [_HERE / "driver.cpp", *sources]
        recipe = Recipe.of(files, folders, project.host_defines(), _HERE / "first.h", exports=())
        recipe = attrs.evolve(recipe, is_host_library=True)
        image = build(recipe)
        if not image.unresolved:
            return recipe
        names = (re.search(r"(\w+)(?:\[abi:\w+\])?\(", name) for name in _demangled(image.unresolved))
        defining = project.sources_defining({name[1] for name in names if name} or {"-"}, image.user_files)
        if set(defining) <= set(sources):
            return recipe
        sources = list(dict.fromkeys([*sources, *defining]))


def _side(parameters: Tensors) -> list[list[dict[str, Any]]]:
    def words(values: bytes) -> list[int]:
        return [*np.frombuffer(values + bytes(8 - len(values) % 8), np.int64).tolist()]

    return [
        [
            {"shape": t.shape, "type": t.dtype or "DT_UNDEFINED", "format": t.format}
            | {"words": [] if t.values is None else words(t.values)}
            for t in tensors
        ]
        for tensors in parameters
    ]


class HostLibrary:
    """The definitions, tiling functions and inference of one project."""

    def __init__(self, project: Project, device: host.Device, chip: str = CHIP) -> None:
        self._module = Module(recipe_of(project), PATIENCE_SECONDS)
        self.definitions: list[Definition] = []
        self.structs: list[TilingStruct] = []
        answers, printed = self._call(device, "describe", chip)
        _pass_on(printed)
        for what, *facts in answers:
            if what == "definition":
                self.definitions.append(Definition.of(facts[0]))
            else:
                self.structs.insert(0, TilingStruct(facts[0], facts[1], [TilingField(*field) for field in facts[2]]))

    def close(self) -> None:
        self._module.close()

    def _call(self, device: host.Device, function: str, given: Any) -> tuple[list[Any], Printed]:
        """What a function of the driver's answers, and what was printed meanwhile."""
        with device.turns:
            program = self._module.program(device)
            exchange = program.kept(_Exchange)
            exchange.request, exchange.answers, exchange.printed = given, [], []
            try:
                program.host.invoke(program.entries().launchers[function])
            except BaseException as error:
                program.close()
                _pass_on(exchange.printed)
                if isinstance(error, Ended):
                    raise Crash(f"the operator's host code exited with status {error.status}") from None
                raise
            return exchange.answers, exchange.printed

    def run(
        self,
        device: host.Device,
        stage: int,
        of: Definition,
        inputs: Tensors,
        outputs: Tensors,
        values: Sequence[Any],
        *,
        keeps_places: bool = False,
    ) -> Any:
        """Call one of an operator's functions.

        Inference gives each output's shape and type, and tiling gives an `OperatorTiling`.
        With `keeps_places`, an absent tensor still has an index, as it does under the toolkit's aclnn calls.
        """
        attributes = [
            {"kind": ATTRIBUTE_KINDS.index(attribute.kind), f"as_{attribute.kind}": value}
            for attribute, value in zip(of.attributes, values, strict=True)
        ]
        given = {"stage": stage, "type": of.type, "capacity": MAX_TILING_BYTES, "attributes": attributes}
        given |= {"keeps_places": keeps_places, "inputs": _side(inputs), "outputs": _side(outputs)}
        answers, printed = self._call(device, "run", given)
        status, *results = answers[0]
        if status is None:
            message = f"{of.type} registers no {_STAGES[stage]} in the sources that are built for this chip"
            if not of.is_configured:
                message += ". No AddConfig in its definition names this chip, so it may be meant for other chips only"
            raise OperatorError(message)
        if status:
            lines = [f"  {line}" for line in _text(printed).splitlines()]
            ending = ":" if lines else ", and logged nothing"
            raise OperatorError("\n".join([f"the {_STAGES[stage]} of {of.type} failed{ending}", *lines]))
        _pass_on(printed)
        if stage != TILING:
            return [(tuple(shape), dtype) for shape, dtype in results[0]]
        key, block_dim, sizes, data, size_bytes, mode, fields = results
        if size_bytes > len(data):
            raise OperatorError(f"the tiling of {of.type} is {size_bytes} bytes; there is room for {len(data)}")
        return OperatorTiling(key, block_dim, tuple(sizes), data, mode, tuple(map(Number._make, fields)))
