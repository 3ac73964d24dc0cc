"""Loads Ascend C kernels, to launch them from Python."""

from __future__ import annotations

import functools
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import attrs

from ascemu import host
from ascemu.cpp.bridge import entries
from ascemu.cpp.bridge.process import Ended
from ascemu.cpp.builds.building import build
from ascemu.cpp.builds.recipe import Defines, Paths, Recipe
from ascemu.cpp.debugging import debugger
from ascemu.cpp.errors import Crash
from ascemu.cpp.programs import launching
from ascemu.cpp.programs.arguments import PassedArguments
from ascemu.cpp.programs.program import BuiltProgram
from ascemu.emulator.checks.loops import PATIENCE_SECONDS
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.host import settings
from ascemu.lang.kernel import npu_tensors


def _release(running: dict[BuiltProgram, threading.Thread]) -> None:
    for program in running:
        program.release()


class Module:
    """Compiled source, as `load` returns it. Each of its kernels and launchers is an attribute.

    Names that Python cannot spell are items: `module["ops::Add<half>"]`.
    """

    def __init__(self, recipe: Recipe, patience_seconds: int) -> None:
        if settings.active().gdb and not recipe.is_host_library:
            recipe = attrs.evolve(recipe, debug=True)
        self._recipe, self._patience_seconds = recipe, 0 if recipe.debug else patience_seconds
        self._image = build(recipe)
        self._running: dict[BuiltProgram, threading.Thread] = {}  # each with the thread that last used it
        self._lock = threading.Lock()
        weakref.finalize(self, _release, self._running)

    def __reduce__(self) -> tuple[Any, ...]:
        return Module, (self._recipe, self._patience_seconds)

    def __repr__(self) -> str:
        return f"<Ascend C module {os.path.basename(self._recipe.sources[0])}>"

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self._image.exports)]

    def __getitem__(self, name: str) -> Any:
        exports = self._image.exports
        matches = [name] if name in exports else [full for full in exports if full.endswith(f"::{name}")]
        if len(matches) != 1:
            raise KeyError(
                f"{self!r} has no single kernel or launcher {name}; it has {', '.join(exports) or 'none'}. "
                'A template needs load(..., instantiate=["Name<half>"])'
            )
        parameters = exports[matches[0]]
        return Kernel(self, matches[0]) if parameters is None else Launcher(self, matches[0], parameters)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_image" not in vars(self):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __enter__(self) -> Module:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the module's processes now, rather than when it is dropped. A later launch starts afresh."""
        for program in self._running:
            program.close()
        self._running.clear()

    def program(self, device: host.Device) -> BuiltProgram:
        """A process shares one device's memory, so each device in use has its own."""
        with self._lock:
            ours, found = threading.current_thread(), None
            for program, thread in list(self._running.items()):
                if program.device is device and not program.failure:
                    found = program
                elif program.failure or (program.is_idle and (thread is ours or not thread.is_alive())):
                    program.close()
                    del self._running[program]
            found = found or self._start(device)
            self._running[found] = ours
            return found

    @staticmethod
    def kernel_in(program: BuiltProgram, name: str) -> entries.KernelEntry:
        """The kernel that a running process exports under this name."""
        known, key = program.entries(), program.image.instances.get(name)
        return known.kernels[key] if key else next(k for k in known.named(name) if k.key in program.image.uses)

    def _start(self, device: host.Device) -> BuiltProgram:
        if not self._image.is_kept:
            self._image = build(self._recipe)
        argv = [self._recipe.sources[0]]
        patience = settings.active().patience(self._patience_seconds)
        program = BuiltProgram(self._image, argv, device, auto_sync=None, patience_seconds=patience, serve=True)
        try:
            program.start()
        except Ended as ended:
            raise Crash(f"{argv[0]} exited with status {ended.status} while it was being loaded") from None
        if self._recipe.debug:
            debugger.watch(program.child.pid, program.close)
        return program


class Kernel:
    """A `__global__` function. Launch it as `kernel[block_dim](...)` or `kernel[block_dim, stream](...)`."""

    def __init__(self, module: Module, name: str) -> None:
        self.__name__ = name
        self._module = module

    def __call__(self, *_: Any) -> None:
        raise UsageError(f"{self.__name__} is a kernel: launch it as {self.__name__}[block_dim](...)")

    def __getitem__(self, configuration: int | tuple[int, host.Stream | None]) -> Callable[..., host.Launch]:
        block_dim, stream, *rest = (*configuration, None) if isinstance(configuration, tuple) else (configuration, None)
        if len(rest) > 1 or not npu_tensors.names_stream(stream):
            raise UsageError("a launch is written kernel[block_dim](...) or kernel[block_dim, stream](...)")
        return functools.partial(self._launch, block_dim, stream)

    def _launch(
        self, block_dim: int, stream: host.Stream | None, /, *given: Any, auto_sync: bool | None = None
    ) -> host.Launch:
        stream = npu_tensors.stream_for(stream, given)
        with stream.device.turns:
            program = self._module.program(host.Device.of(stream))
            name, kernel = self.__name__, self._module.kernel_in(program, self.__name__)
            arguments = PassedArguments(program, stream, name, kernel.parameters, kernel.slots, given)
            data, buffers = kernel.pack(arguments.values), arguments.buffers
            launch = launching.launch(
                program, kernel, data, block_dim, stream, name=name, auto_sync=auto_sync, buffers=buffers
            )
            if arguments.has_arrays:
                stream.synchronize()
                arguments.copy_back()
            arguments.residents.run_now()
            return launch


class Launcher:
    """A C++ host function that launches kernels. Call it from Python, with a `Stream` for its `aclrtStream`."""

    def __init__(self, module: Module, name: str, parameters: list[str]) -> None:
        self.__name__ = name
        self._module, self._parameters = module, parameters

    def __call__(self, *given: Any) -> Any:
        named = (value for value in given if value is not None and npu_tensors.names_stream(value))
        stream = npu_tensors.stream_for(next(named, None), given)
        with stream.device.turns:
            return self._call(stream, given)

    def _call(self, stream: host.Stream, given: tuple[Any, ...]) -> Any:
        device = host.Device.of(stream)
        program = self._module.program(device)
        entry = program.entries().launchers[self.__name__]
        arguments = PassedArguments(program, stream, self.__name__, self._parameters, entry.slots, given)
        program.lent = {buffer.allocation: buffer for buffer in arguments.buffers.values()}
        try:
            result = program.host.invoke(entry, *arguments.values)
        except Ended as ended:
            program.failure = Crash(f"{self.__name__} exited with status {ended.status}")
            raise program.failure from None
        except BaseException:
            # The function is stuck half way, so its process cannot be used again.
            program.close()
            raise
        finally:
            program.lent = {}
        if arguments.has_arrays:
            device.synchronize()
            arguments.copy_back()
        arguments.residents.run_now()
        return result


def recipes(libraries: Sequence[Module]) -> list[Recipe]:
    """What the modules that a build is linked with are built from."""
    if not isinstance(libraries, Sequence) or not all(isinstance(library, Module) for library in libraries):
        raise UsageError(f"libraries takes a list of what cpp.load returns, not {libraries!r}")
    return [library._recipe for library in libraries]


def load(
    *sources: str | os.PathLike[str],
    include_dirs: Paths = (),
    defines: Defines = (),
    includes: Paths = (),
    libraries: Sequence[Module] = (),
    instantiate: Sequence[str] = (),
    gdb: bool = False,
    patience_seconds: int = PATIENCE_SECONDS,
) -> Module:
    """Compile Ascend C source, or find it in the cache. The options are those of `run`.

    `instantiate` lists templates to make available, with their arguments: `["Add<half>"]`. With `gdb`, that is
    attached before the first launch.
    """
    linked = recipes(libraries)
    recipe = Recipe.of(sources, include_dirs, defines, includes, exports=instantiate, debug=gdb, libraries=linked)
    return Module(recipe, patience_seconds)
