"""Host code in Python's own process, such as a PyTorch extension's. Its kernels still run in a child process."""

from __future__ import annotations

import atexit
import ctypes
import functools
import os
import sys
from array import array
from collections.abc import Callable, Sequence
from typing import Any

from ascemu import host
from ascemu.cpp.bridge.channel import BASE, Channel
from ascemu.cpp.errors import CppError
from ascemu.cpp.toolkit import folder, layout
from ascemu.cpp.toolkit.guest import Guest, LoadedFiles
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import NotEmulated, UsageError
from ascemu.host import settings

_WORD = ctypes.c_int64
_SERVE = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)
_TAKE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t)
_attached: list[Hosted] = []


@functools.cache
def _runtime() -> ctypes.PyDLL:
    return ctypes.PyDLL(str(folder.ensured() / layout.RUNTIME), os.RTLD_GLOBAL)


def _words(address: int | None, count: int) -> list[int]:
    return array("q", ctypes.string_at(address or 0, 8 * count)).tolist()


class _Here(Channel):
    """This process's memory, and its runtime's answers."""

    def __init__(self, library: ctypes.PyDLL, on_fault: Callable[[int], None]) -> None:
        self._library, self.pid = library, os.getpid()
        self._on_fault = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(on_fault)

    def read(self, address: int, size: int) -> bytes:
        return ctypes.string_at(address, size)

    def read_text(self, address: int) -> str:
        return os.fsdecode(ctypes.string_at(address))

    def write(self, address: int, data: bytes | memoryview) -> None:
        view = memoryview(data).cast("B")
        memoryview((ctypes.c_char * len(view)).from_address(address)).cast("B")[:] = view

    def move(self, to: int, source: int, size: int) -> None:
        ctypes.memmove(to, source, size)

    def protect(self, address: int, size: int, protection: int) -> None:
        python_thread = ctypes.pythonapi.PyGILState_GetThisThreadState
        self._library["__ascemu_protect"](_WORD(address), _WORD(size), protection, self._on_fault, python_thread)

    def run(self, command: int, fiber: int, first: int, second: int, words: Sequence[int]) -> list[int]:
        raise NotEmulated("a call back into host code that is in Python's process")

    def ask(self, command: int, about: int = 0) -> list[int]:
        answer: list[int] = []
        take = _TAKE(lambda address, count: answer.extend(_words(address, count)))
        self._library["__ascemu_answer"](_WORD(command), _WORD(about), take)
        return answer


class Hosted(Guest):
    """`error` is the latest exception that reached C++, where it became a `std::runtime_error`."""

    is_pythons = True

    def __init__(self, device: host.Device) -> None:
        self._library = _runtime()
        patience = settings.active().patience()
        here = _Here(self._library, self._on_fault)
        super().__init__(here, LoadedFiles(os.getpid()), device, patience_seconds=patience, serve=True)
        self.error: BaseException | None = None
        self._message = ctypes.create_string_buffer(1)
        self._callback = _SERVE(self._serve)
        gil = ctypes.pythonapi.PyGILState_Ensure, ctypes.pythonapi.PyGILState_Release
        arena, attach = device.machine.arena, self._library["__ascemu_attach"]
        attach.restype = ctypes.c_bool
        if not attach(self._callback, *gil, arena.fd, _WORD(BASE), _WORD(arena.size)):
            raise CppError("C++ in this process has already started a device of its own; import torch_npu before it")
        atexit.register(self._library["__ascemu_detach"])

    def _on_fault(self, pointer: int) -> None:
        with self.device.turns:
            any(hook(pointer, sites.caller()) for hook in self.fault_hooks)

    def _serve(self, address: int, count: int, reply: int) -> Any:
        try:
            self.host_calls.clear()  # Their sites hold Python's callers too.
            with self.device.turns:
                words = array("q", self.host.run(_words(address, count))[1])
            sys.stdout.flush()
            self._library["__ascemu_reply"](_WORD(reply), words.tobytes(), _WORD(len(words)))
        except BaseException as error:
            if isinstance(error, NotEmulated):
                settings.note_refusal()
            self.error = error
            self._message = ctypes.create_string_buffer(os.fsencode(f"{type(error).__name__}: {error}"))
            return ctypes.addressof(self._message)
        return None


def expect(attaching: Callable[[], object]) -> None:
    """Load the runtime. If C++ makes a call before `attach`, it calls `attaching` rather than start a server."""
    callback = ctypes.CFUNCTYPE(None)(attaching)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(callback))
    _runtime()["__ascemu_expect"](callback)


def attach(device: host.Device) -> Hosted:
    """Make `device` the one that C++ in this process uses. Its GM is then mapped here as C++ sees it."""
    if not _attached:
        _attached.append(Hosted(device))
    if _attached[0].device is not device:
        raise UsageError("C++ in this process already uses another device")
    return _attached[0]
