"""libtorch_npu.so, which is built once for each torch, and the calls into it."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import torch

from ascemu.cpp.builds import cache, toolchain
from ascemu.cpp.errors import CompileError
from ascemu.emulator.memory.allocations import OutOfMemory
from ascemu.host import DeviceOutOfMemory

NAME = "libtorch_npu.so"
_SOURCE = Path(__file__).with_name("device.cpp")
_QUESTION = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p, ctypes.POINTER(ctypes.c_int64), ctypes.c_int)


def _compile(path: Path) -> None:
    home = os.path.dirname(torch.__file__)
    flags = ["-std=gnu++20", "-fPIC", "-w", f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}"]
    linking = ["-shared", f"-Wl,-soname,{NAME}", "-Xlinker", "-rpath", "-Xlinker", f"{home}/lib", "-L", f"{home}/lib"]
    command = [*toolchain.compiler().command, *flags, "-I", f"{home}/include", str(_SOURCE), "-o", str(path)]
    done = toolchain.call([*command, *linking, "-lc10", "-ltorch_cpu"])
    if done.returncode:
        first = next((line for line in done.stderr.splitlines() if "error" in line), done.stderr)
        raise CompileError(f"the npu device does not build against torch {torch.__version__}: {first}")


@functools.cache
def built() -> Path:
    """The library's file."""
    made_from = torch.__version__, torch.version.git_version, os.path.dirname(torch.__file__), _SOURCE.read_bytes()
    path = cache.folder() / f"torch-{cache.digest(*made_from)}" / NAME
    cache.kept(path, _compile)
    return path


@functools.cache
def _function(name: str, result: type | None = ctypes.c_int64) -> Callable[..., int]:
    function = ctypes.PyDLL(str(built()), ctypes.RTLD_GLOBAL)[f"__ascemu_npu_{name}"]
    function.restype = result
    return function


def start(answer: Callable[[str, list[int]], int | None]) -> None:
    """Register the device with torch. `answer` gets the name and the numbers of each question that the C++ asks."""

    def answering(name: bytes, words: list[int], count: int) -> int:
        try:
            return int(answer(name.decode(), words[:count]) or 0)
        except BaseException as error:  # It crosses the C++ as one of torch's exceptions.
            _function("fail", None)((str(error) or type(error).__name__).encode(errors="replace"))
            return isinstance(error, DeviceOutOfMemory | OutOfMemory)

    callback = _QUESTION(answering)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(callback))  # torch never lets go of a device.
    _function("start", None)(callback)


def dropped() -> Iterator[int]:
    """The pointers and events that torch has let go of since the last call."""
    return iter(_function("take_dropped"), 0)


def current_stream() -> int:
    """The id of this thread's current stream."""
    return _function("current_stream")()
