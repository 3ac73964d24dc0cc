"""`jit`, and the launch `kernel[block_dim, stream](...)`."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Callable
from typing import Any, overload

import ascemu.lang.kernel.npu_tensors as npu_tensors
from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.architecture import KernelType
from ascemu.host import Launch, Stream
from ascemu.host.structs import Struct
from ascemu.lang.calling.cube_only import set_cube_only
from ascemu.lang.kernel.arguments import Arguments, check_annotation
from ascemu.lang.kernel.insert_sync import SyncInserter
from ascemu.lang.kernel.options import OPTION_NAMES, CompileOptions, OptionError, compile_options
from ascemu.lang.pyasc.notes import RUN, JitRun, note
from ascemu.lang.scalar.debug import DebugSwitches
from ascemu.lang.syntax.calls import DeviceFunction
from ascemu.lang.syntax.parameters import constant_parameters
from ascemu.lang.syntax.reach import reachable_names
from ascemu.lang.values.structs import kernel_copy

__all__ = ["JITFunction", "jit"]

NOT_PYASC = "not-pyasc"


class JITFunction(DeviceFunction):
    """A kernel, or a function that kernels call."""

    def __init__(self, fn: Callable[..., Any], **options: Any) -> None:
        super().__init__(fn)
        self._signature = inspect.signature(fn)
        if clashes := sorted(OPTION_NAMES.intersection(self._signature.parameters)):
            raise OptionError(f"a parameter of {fn.__name__}() may not have an option's name: {', '.join(clashes)}")
        compile_options(options)
        self.default_options = options

    def __getitem__(self, config: int | tuple[int] | tuple[int, Stream | None]) -> Callable[..., Launch]:
        """`kernel[block_dim]` or `kernel[block_dim, stream]`."""
        parts: tuple[Any, ...] = config if isinstance(config, tuple) else (config,)
        if not 1 <= len(parts) <= 2 or not npu_tensors.names_stream(stream := (*parts, None)[1]):
            raise UsageError(f"a launch is kernel[block_dim] or kernel[block_dim, stream], not kernel[{config!r}]")
        return functools.partial(self._launch, parts[0], stream)

    def __repr__(self) -> str:
        return f"<jit function {self.fn.__qualname__}>"

    @functools.cached_property
    def _names(self) -> set[str]:
        return reachable_names(self)

    @functools.cached_property
    def _constants(self) -> dict[str, Any]:
        return constant_parameters(inspect.unwrap(self.fn))

    def _kernel_type(self, options: CompileOptions) -> KernelType:
        if options.kernel_type is not None:
            return options.kernel_type
        if "register_matmul" not in self._names:
            return KernelType.AIV_ONLY
        return KernelType.AIC_ONLY if options.matmul_cube_only else KernelType.MIX_AIC_1_2

    def _bind(self, arguments: Arguments, args: tuple[Any, ...], kwargs: dict[str, Any]) -> inspect.BoundArguments:
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self.fn.__name__}(): {error}") from None
        for name, value in bound.arguments.items():
            kind = self._signature.parameters[name].kind
            if name in self._constants:
                self._constants[name].checked(value)
            elif kind is inspect.Parameter.VAR_POSITIONAL:
                bound.arguments[name] = tuple(arguments.for_device(f"{name}[{i}]", v) for i, v in enumerate(value))
            elif kind is inspect.Parameter.VAR_KEYWORD:
                bound.arguments[name] = {key: arguments.for_device(key, v) for key, v in value.items()}
            else:
                bound.arguments[name] = arguments.for_device(name, value)
                check_annotation(self.fn.__name__, self._signature.parameters[name], bound.arguments[name])
        return bound

    def _launch(self, block_dim: int, stream: Stream | None, /, *args: Any, **kwargs: Any) -> Launch:
        if RUN.get() is not None:
            raise UsageError("a kernel cannot launch another; call it without the brackets")
        given = {name: kwargs.pop(name) for name in OPTION_NAMES.intersection(kwargs)}
        options = compile_options(self.default_options | given)
        stream = npu_tensors.stream_for(stream, filter(npu_tensors.is_resident, (*args, *kwargs.values())))
        with stream.device.turns:
            arguments = Arguments(stream)
            bound = self._bind(arguments, args, kwargs)
            launch = Launch(
                stream,
                self.fn.__name__,
                _BlockBody(self, options, bound, "LocalTensorAuto" in self._names),
                block_dim,
                kernel_type=self._kernel_type(options),
                auto_sync=options.auto_sync,
                arguments=arguments.buffers,
            )
            if arguments.has_host_arrays or (not arguments.buffers and stream.is_default):
                try:
                    launch.wait()
                finally:
                    if launch.run.done:
                        arguments.copy_back()
            arguments.residents.run_now()
            return launch


class _BlockBody:
    """Runs a launch's kernel on one block."""

    def __init__(
        self, kernel: JITFunction, options: CompileOptions, bound: inspect.BoundArguments, uses_auto: bool
    ) -> None:
        self._kernel = kernel
        self._args, self._kwargs = bound.args, bound.kwargs
        self._cube_only = options.matmul_cube_only
        self._inserts = uses_auto if options.insert_sync is None else options.insert_sync
        self._intercepts = uses_auto or self._inserts
        flags = options.bisheng_options or ()
        self._prints = "-DASCENDC_DUMP=0" not in flags and os.environ.get("ASCENDC_DUMP", "true").lower() == "true"
        self._time_stamps = "-DASCENDC_TIME_STAMP_ON" in flags
        self._noted: set[object] = set()
        self._constants: dict[object, Any] = {}

    def __call__(self, block: Block) -> None:
        def report(severity: str, message: str, site: int) -> None:
            block.report(NOT_PYASC, severity, (site,), message, tag=message)

        run = JitRun(report, self._noted, self._constants)
        if self._intercepts:
            run.interceptor = SyncInserter(block, self._inserts)
        RUN.set(run)
        if self._time_stamps or not self._prints:
            switches = block.state(DebugSwitches)
            switches.prints, switches.time_stamps = self._prints, self._time_stamps
        if self._cube_only and block.run.kernel_type.cube_cores and block.run.kernel_type.vector_cores:
            set_cube_only()
        args = [kernel_copy(value) if isinstance(value, Struct) else value for value in self._args]
        kwargs = {name: kernel_copy(v) if isinstance(v, Struct) else v for name, v in self._kwargs.items()}
        if self._kernel.compiled(self._intercepts)(*args, **kwargs) is not None:
            code = self._kernel.fn.__code__
            site = sites.site_of(code.co_filename, code.co_firstlineno)
            note("pyasc would reject a kernel that returns a value; here the value is dropped", site=site)


@overload
def jit(fn: Callable[..., Any], **options: Any) -> JITFunction: ...
@overload
def jit(fn: None = None, **options: Any) -> Callable[[Callable[..., Any]], JITFunction]: ...
def jit(fn: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Marks a kernel or a function that kernels call. The options are those of `CompileOptions`."""
    return functools.partial(JITFunction, **options) if fn is None else JITFunction(fn, **options)
