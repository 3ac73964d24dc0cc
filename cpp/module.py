"""Loads Ascend C kernels, to launch them from Python."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

from ascemu import host
from ascemu.cpp import wire
from ascemu.cpp.arguments import Arguments
from ascemu.cpp.build import build
from ascemu.cpp.errors import Crash
from ascemu.cpp.program import Ended, Program
from ascemu.cpp.recipe import Defines, Paths, Recipe
from ascemu.emulator.errors import UsageError


def _device_of(arguments: Sequence[Any]) -> host.Device:
    owners = (value.device for value in arguments if isinstance(value, host.Stream | host.DeviceBuffer))
    return next(owners, None) or host.current_device()


class Module:
    """Compiled source. Its kernels, and the functions that launch them, are attributes.

    Names that Python cannot spell are items: `module["ops::Add<half>"]`.
    """

    def __init__(self, recipe: Recipe, patience_seconds: int) -> None:
        self._recipe, self._patience_seconds = recipe, patience_seconds
        self._executable = build(recipe)
        self._running: list[Program] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Module, (self._recipe, self._patience_seconds)

    def __repr__(self) -> str:
        return f"<Ascend C module {os.path.basename(self._recipe.sources[0])}>"

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self._executable.exports)]

    def __getitem__(self, name: str) -> Any:
        exports = self._executable.exports
        matches = [name] if name in exports else [full for full in exports if full.endswith(f"::{name}")]
        if len(matches) != 1:
            raise KeyError(
                f"{self!r} has no single kernel or launcher {name}; it has {', '.join(exports) or 'none'}. "
                'A template needs load(..., instantiate=["Name<half>"])'
            )
        kind, *parameters = exports[matches[0]]
        return Kernel(self, matches[0], kind, parameters) if kind else Launcher(self, matches[0], parameters)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_executable" not in vars(self):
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

    def _program(self, device: host.Device) -> Program:
        """A process shares one device's memory, so each device in use has its own."""
        for program in list(self._running):
            if program.device is device and not program.failure:
                return program
            if program.failure or all(launch.run.done for launch in program.device.launches):
                program.close()
                self._running.remove(program)
        if not self._executable.path.exists():  # The cache has dropped it.
            self._executable = build(self._recipe)
        argv = [self._recipe.sources[0]]
        program = Program(
            self._executable, argv, device, auto_sync=None, patience_seconds=self._patience_seconds, serve=True
        )
        try:
            program.start()
        except Ended as ended:
            raise Crash(f"{argv[0]} exited with status {ended.status} while it was being loaded") from None
        self._running.append(program)
        return program


class Kernel:
    """A `__global__` function. Launch it as `kernel[block_dim](...)` or `kernel[block_dim, stream](...)`."""

    def __init__(self, module: Module, name: str, kind: str, parameters: list[str]) -> None:
        self.__name__ = name
        self._module, self._kind, self._parameters = module, kind, parameters

    def __call__(self, *_: Any) -> None:
        raise UsageError(f"{self.__name__} is a kernel: launch it as {self.__name__}[block_dim](...)")

    def __getitem__(self, configuration: int | tuple[int, host.Stream | None]) -> Callable[..., host.Launch]:
        block_dim, stream, *rest = (*configuration, None) if isinstance(configuration, tuple) else (configuration, None)
        if len(rest) > 1 or not isinstance(stream, host.Stream | None):
            raise UsageError("a launch is written kernel[block_dim](...) or kernel[block_dim, stream](...)")
        return functools.partial(self._launch, block_dim, stream)

    def _launch(
        self, block_dim: int, stream: host.Stream | None, /, *given: Any, auto_sync: bool | None = None
    ) -> host.Launch:
        stream = stream or _device_of(given).default_stream
        program = self._module._program(stream.device)
        entry = program.entries[self.__name__]
        arguments = Arguments(program, self.__name__, self._parameters, entry.slots, given)
        words = [word for value in arguments.values for word in wire.encode(program.host, value)]
        launch = host.Launch(
            stream,
            self.__name__,
            lambda block: program.run_function(block, self.__name__, words),
            block_dim,
            kernel_type=host.KernelType[self._kind],
            auto_sync=auto_sync,
            arguments=arguments.buffers,
        )
        if arguments.has_arrays:
            stream.synchronize()
            arguments.copy_back()
        return launch


class Launcher:
    """A host function that launches kernels. A `Stream` stands for its `aclrtStream`."""

    def __init__(self, module: Module, name: str, parameters: list[str]) -> None:
        self.__name__ = name
        self._module, self._parameters = module, parameters

    def __call__(self, *given: Any) -> Any:
        device = _device_of(given)
        program = self._module._program(device)
        entry = program.entries[self.__name__]
        arguments = Arguments(program, self.__name__, self._parameters, entry.slots, given)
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
        return result


def load(
    *sources: str | os.PathLike[str],
    include_dirs: Paths = (),
    defines: Defines = (),
    includes: Paths = (),
    instantiate: Sequence[str] = (),
    patience_seconds: int = 10,
) -> Module:
    """Compile Ascend C source, or find it in the cache. The options are those of `run`.

    `instantiate` lists templates to make available, with their arguments: `["Add<half>"]`.
    """
    return Module(Recipe.of(sources, include_dirs, defines, includes, exports=instantiate), patience_seconds)
