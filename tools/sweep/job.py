"""The user's functions, in a form that can travel to another process or machine, and one case's run of them."""

import importlib
import inspect
import linecache
import os
import sys
from collections.abc import Callable, Collection
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ascemu.cpp.operators.launching import OperatorLaunch
from ascemu.emulator.diagnostics.errors import NotEmulated, UsageError
from ascemu.emulator.diagnostics.findings import ERROR, NOTE
from ascemu.host import settings
from ascemu.host.base_device import BaseDevice
from ascemu.host.launch import Launch, LaunchLog
from ascemu.lang.compat import install
from ascemu.tools.sweep import results
from ascemu.tools.sweep.grid import CHIP, Case
from ascemu.tools.sweep.results import KeyUse, Outcome, Skip
from ascemu.tools.sweep.tolerances import Tolerances, beyond
from ascemu.tools.testing.values import explain_difference, to_numpy
from ascemu.tools.views import tracebacks

#: Set in a worker, so that a file which starts a sweep when it is loaded is caught.
IN_WORKER = "ASCEMU_SWEEP_WORKER"


@cache
def load_source(path: str, source: str) -> ModuleType:
    """A file as a module. Its text comes along, since the file may be on another machine."""
    install()
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
    module = ModuleType(f"_swept_{len(sys.modules)}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    sys.path.insert(0, os.path.dirname(path))
    exec(compile(source, path, "exec"), vars(module))
    return module


class PortableFunction(NamedTuple):
    """A function by its name: in an importable `module`, or else in the file `path`."""

    name: str
    module: str = ""
    path: str = ""
    source: str = ""

    @staticmethod
    def of(function: Callable[..., Any]) -> "PortableFunction":
        name, scope = getattr(function, "__name__", ""), getattr(function, "__globals__", None)
        if scope is None:
            scope = vars(sys.modules.get(getattr(function, "__module__", "numpy"), np))
        path = scope.get("__file__")
        if scope.get(name) is not function or path is None:
            raise UsageError(
                f"cases run in other processes, so {function!r} must be defined at the top level of a file"
            )
        if os.path.exists(os.path.join(os.path.dirname(path), "__init__.py")) and scope["__name__"] in sys.modules:
            spec = scope.get("__spec__")
            if spec is not None:
                return PortableFunction(name, spec.name)
        return PortableFunction(name, "", os.path.abspath(path), "".join(linecache.getlines(path)))

    def load(self) -> Callable[..., Any]:
        module = importlib.import_module(self.module) if self.module else load_source(self.path, self.source)
        function: Callable[..., Any] = getattr(module, self.name)
        return function


def named_by(function: Callable[..., Any], names: Collection[str]) -> list[str]:
    """Those of the names that a function takes as keywords."""
    if isinstance(function, np.ufunc):
        return []
    parameters = inspect.signature(function).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return [name for name in names if name in parameters or (takes_all and name != CHIP)]


class SweepJob(NamedTuple):
    """`run(*inputs(...), ...)` should return what `reference(*inputs(...), ...)` does."""

    run: PortableFunction
    reference: PortableFunction | None
    inputs: PortableFunction | None
    tolerances: Tolerances
    timeout_seconds: float
    folder: str
    search_path: tuple[str, ...]
    fresh_memory: str | None = None


class Runner:
    """Runs a job's cases in this process, each on fresh devices."""

    def __init__(self, job: SweepJob) -> None:
        self._job = job
        self._kept: tuple[str, tuple[Any, ...]] = ("", ())

    def run(self, case: Case, timing_only: bool) -> Outcome:
        devices: list[BaseDevice] = []
        overrides = settings.Settings(
            chip=case.get(CHIP),
            collect=True,
            timing_only=timing_only,
            fresh_memory=self._job.fresh_memory,
            on_device=devices.append,
        )
        status, details = results.OK, []
        try:
            with settings.applied(overrides):
                difference = self._compute(case, timing_only, devices)
            if difference:
                status, details = results.WRONG, [difference]
        except Skip as skip:
            return Outcome(case, results.SKIPPED, str(skip))
        except (Exception, SystemExit) as error:
            kinds = {NotEmulated: results.NOT_EMULATED, AssertionError: results.WRONG, MemoryError: results.NO_FIT}
            status = next((word for kind, word in kinds.items() if isinstance(error, kind)), results.ERROR)
            details = [tracebacks.describe(error)]
        found = [finding for device in devices for finding in device.findings if finding.severity != NOTE]
        found.sort(key=lambda finding: finding.severity != ERROR)
        if any(finding.kind == "capacity" for finding in found):
            status, details = results.NO_FIT, []
        elif found and status == results.OK:
            status = results.FINDING
        launches = [launch for launch in _launches_on(devices) if launch.run.done]
        if status == results.OK and not launches and timing_only:
            status, details = results.ERROR, ["the case launches no kernel, so there is nothing to time"]
        cycles, task_us = sum(launch.cycles for launch in launches), sum(launch.task_us for launch in launches)
        operators = (launch for launch in launches if isinstance(launch, OperatorLaunch))
        uses = frozenset(KeyUse(launch.operator, launch.tiling.key, launch.tiling_keys) for launch in operators)
        return Outcome(case, status, "\n".join([*details, *map(str, found[:3])]), cycles, task_us, uses)

    def _compute(self, case: Case, timing_only: bool, devices: list[BaseDevice]) -> str:
        """Runs a case, and says how its values differ from the reference's."""
        job = self._job
        inputs = self._inputs(case, timing_only)
        compared = job.reference is not None and not timing_only
        if compared:
            expected = [to_numpy(value).copy() for value in _several(_call(job.reference, inputs, case))]
        returned = _call(job.run, inputs, case)
        for device in devices:
            device.synchronize()
        if not compared:
            return ""
        actual = [to_numpy(value) for value in _several(returned)]
        if returned is None or len(actual) != len(expected):
            return f"{job.run.name}() returns {len(actual) if returned is not None else 0} outputs, not {len(expected)}"
        allowed = job.tolerances.of(actual, expected)
        for number, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
            if difference := _difference(ours, theirs, *allowed[number], devices):
                return f"output {number}: {difference}"
        return ""

    def _inputs(self, case: Case, timing_only: bool) -> tuple[Any, ...]:
        """A timing-only run neither reads nor changes its inputs, so the next may use the same."""
        if self._job.inputs is None:
            return ()
        key = repr([case[name] for name in named_by(self._job.inputs.load(), case)])
        if timing_only and self._kept[0] == key:
            return self._kept[1]
        inputs = _several(_call(self._job.inputs, (), case))
        self._kept = (key, inputs) if timing_only else ("", ())
        return inputs


def _call(function: PortableFunction | None, inputs: tuple[Any, ...], case: Case) -> Any:
    assert function is not None
    loaded = function.load()
    np.random.seed(0)
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(0)
    return loaded(*inputs, **{name: case[name] for name in named_by(loaded, case)})


def _several(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _difference(actual: Any, expected: Any, rtol: float, atol: float, devices: list[BaseDevice]) -> str:
    if actual.shape != expected.shape:
        return f"its shape is {actual.shape}, and the reference's is {expected.shape}"
    wrong = beyond(actual, expected, rtol, atol)
    if not wrong.any():
        return ""
    first = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    text = f"{wrong.sum()} of {wrong.size} values differ, first at {list(first)}: {actual[first]} for {expected[first]}"
    return f"{text}\n{explain_difference(actual, wrong, _launches_on(devices))}"


def _launches_on(devices: list[BaseDevice]) -> list[Launch]:
    return [launch for device in devices for launch in device.state(LaunchLog).launches]
