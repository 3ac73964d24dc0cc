"""Turns addresses in a build into the user's files, lines and functions, through its debug information."""

from __future__ import annotations

import functools
import os
import re
import shutil
import subprocess
import weakref
from collections.abc import Container, Iterator
from typing import IO, Protocol

from ascemu.cpp.bridge.channel import stop
from ascemu.cpp.errors import CompilerMissing
from ascemu.emulator.diagnostics.sites import Frame

_PLACE = re.compile(r"(.*):(\d+)")
_HOLDER = re.compile(r".*__ascemu_kernel_\w+::")


@functools.cache
def _bare(function: str) -> str:
    """`void Op<half>::Run<1>(int) const` as `Op::Run`."""
    name, count = _HOLDER.sub("", function).replace("(anonymous namespace)::", "").replace("operator()", "\0"), 1
    while count:
        name, count = re.subn(r"<[^<>]*>|\([^()]*\)( const)?|\[[^\[\]]*\]", "", name)
    return (name.split() or [function])[-1].replace("\0", "operator()")


class Described(Protocol):
    """A file with debug information, which of its sources are the user's, and the frames that are known so far."""

    @property
    def file(self) -> IO[bytes]: ...
    @property
    def user_files(self) -> Container[str]: ...
    @property
    def library_files(self) -> Container[str]: ...
    @property
    def frames(self) -> dict[int, list[Frame]]: ...


class Symbols:
    """Asks addr2line, which comes with the linker, once for each address."""

    def __init__(self, image: Described) -> None:
        self._image = image
        self._process: subprocess.Popen[bytes] | None = None

    def frames(self, address: int) -> list[Frame]:
        """The user's frames at an address, innermost first; there are several where functions were inlined."""
        known = self._image.frames
        if address not in known:
            known[address] = list(self._look_up(address))
        return known[address]

    def _start(self) -> subprocess.Popen[bytes]:
        if not shutil.which("addr2line"):
            raise CompilerMissing("Ascend C source needs addr2line to tell its lines. Install binutils.")
        descriptor = self._image.file.fileno()  # The cache may have dropped the file's name.
        names = ["--functions", "--demangle", "--no-recurse-limit"]  # A template library's can be thousands long.
        command = ["addr2line", "--addresses", "--inlines", *names, "-e", f"/dev/fd/{descriptor}"]
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=nowhere, pass_fds=[descriptor], start_new_session=True
        )
        self._stop = weakref.finalize(self, stop, process, os.getpid(), process.stdin, process.stdout)
        return process

    def _look_up(self, address: int) -> Iterator[Frame]:
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        process.stdin.write(b"%#x\n0\n" % address)  # The answer for 0 marks the end of the first.
        process.stdin.flush()
        lines = (os.fsdecode(line).rstrip("\n") for line in process.stdout)
        next(lines)
        for function in lines:
            place = _PLACE.match(next(lines))
            if function.startswith("0x"):
                next(lines)
                return
            if place and (file := os.path.normpath(place[1])) in self._image.user_files and place[2] != "0":
                yield Frame(file, int(place[2]), _bare(function), file in self._image.library_files)

    def close(self) -> None:
        if self._process:
            self._stop()
            self._process = None
