"""The one lazily committed mapping that holds every memory of a device."""

import ctypes
import mmap
import os
import weakref
from collections.abc import Callable
from functools import cache
from typing import Final

import numpy as np

from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.hardware.dtypes import Array

#: A fill of at least this many bytes takes no memory until they are written.
SHEET_BYTES: Final = 4 << 20
_MAP_FIXED: Final = 0x10


class Arena:
    """Where the system can share it, a child process maps the same bytes through `fd`."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._fd = -1
        if hasattr(os, "memfd_create"):
            self._fd = os.memfd_create("ascemu")
            weakref.finalize(self, os.close, self._fd)
            os.ftruncate(self._fd, size)
        self.map = mmap.mmap(self._fd, size)
        self.bytes: Array = np.frombuffer(self.map, np.uint8)
        self._is_private = self._fd >= 0  # whether it is a file that no other process has been given
        self._sheets: dict[int, int] = {}  # the start and end of each range that lies under copies of a sheet

    @property
    def fd(self) -> int:
        """The file to map. From now on every byte is in it, so a fill takes its memory at once."""
        self._is_private = False
        for start, end in list(self._sheets.items()):
            for at in range(start, end, SHEET_BYTES):
                os.pwrite(self._fd, self.bytes[at : min(at + SHEET_BYTES, end)].data, at)
            self._uncover(start)
        return self._fd

    def fill(self, start: int, end: int, byte: int) -> None:
        """Sets the bytes of a new allocation, which has its pages to itself.

        A large one is covered with copy-on-write mappings of one small file that holds nothing but that byte.
        """
        if end - start < SHEET_BYTES or not (self._is_private or (byte == 0 and self._fd >= 0)):
            self.bytes[start:end] = byte
            return
        self.release(start, end)
        if byte:
            end = self._sheets[start] = round_up(end, mmap.PAGESIZE)
            for at in range(start, end, SHEET_BYTES):
                self._map_at(at, min(SHEET_BYTES, end - at), mmap.MAP_PRIVATE, _sheet(byte), 0)

    def release(self, start: int, end: int) -> None:
        """Gives the pages of a range back to the system."""
        if start in self._sheets:
            self._uncover(start)
        self.map.madvise(getattr(mmap, "MADV_REMOVE", mmap.MADV_DONTNEED), start, round_up(end - start, mmap.PAGESIZE))

    def _uncover(self, start: int) -> None:
        self._map_at(start, self._sheets.pop(start) - start, mmap.MAP_SHARED, self._fd, start)

    def _map_at(self, start: int, size: int, flags: int, fd: int, offset: int) -> None:
        address = self.bytes.ctypes.data + start
        if _mmap()(address, size, mmap.PROT_READ | mmap.PROT_WRITE, flags | _MAP_FIXED, fd, offset) != address:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


@cache
def _sheet(byte: int) -> int:
    fd = os.memfd_create("ascemu-fresh")
    os.write(fd, bytes([byte]) * SHEET_BYTES)
    return fd


@cache
def _mmap() -> Callable[..., int]:
    """The C library's, since Python's cannot map at a given address."""
    arguments = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long
    return ctypes.CFUNCTYPE(ctypes.c_void_p, *arguments, use_errno=True)(("mmap", ctypes.CDLL(None)))
