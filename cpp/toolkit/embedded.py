"""What an object carries for the emulator: facts about its source, and its device code with the debug information.

They are in an ELF note, which every linker and `strip` passes on whole, so any of those can handle the object.
"""

from __future__ import annotations

import json
import mmap
import struct
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from ascemu.cpp.builds import cache
from ascemu.cpp.builds.toolchain import COPIES, call
from ascemu.cpp.errors import CompileError

# An extension need not be linked with the runtime, so torch_npu's headers leave a mark in it.
_RUNTIME_NAMES = b"/libascemu.so\0", b"__ascemu_is_extension\0"
_SECTION = ".note.ascemu"
_OWNER = b"ascemu\0\0"
_FORMAT = 1
_NOTE = struct.Struct("III8s")  # the owner's length, the content's, the format, and the owner
_HEADER = struct.Struct("I20xQQ24x")  # of a section: its name, offset and size


class EmbeddedCode(NamedTuple):
    """One object's. `code` is empty, or has an object for every core, or one for the vector and one for the cube."""

    facts: dict[str, Any]
    code: list[bytes]


def write(compiled: Path, facts: dict[str, Any], code: Sequence[Path], output: Path) -> None:
    """Makes `output` from a compiled object."""
    objects = [path.read_bytes() for path in code]
    head = json.dumps([facts, [*map(len, objects)]]).encode()
    content = zlib.compress(b"".join([head, b"\n", *objects]), 1)
    content += bytes(-len(content) % 4)
    with cache.scratch() as scratch:
        (scratch / "note").write_bytes(_NOTE.pack(len(_OWNER) - 1, len(content), _FORMAT, _OWNER) + content)
        command = ["objcopy", f"--add-section={_SECTION}={scratch / 'note'}"]
        command += [f"--set-section-flags={_SECTION}=alloc,load,readonly,contents", "--remove-section=.llvm_addrsig"]
        command += [f"--redefine-sym={name}=__wrap_{name}" for name in COPIES if code]  # as toolchain.WRAPPED does
        if (done := call([*command, compiled, output.absolute()])).returncode:
            raise CompileError(done.stderr.strip())


class Elf:
    """The sections of an executable or a shared library. Any other file has none."""

    def __init__(self, file: IO[bytes]) -> None:
        self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.sections: dict[str, slice] = {}
        if self._data[:5] == b"\x7fELF\x02":
            start, count, names = struct.unpack_from("Q12xHH", self._data, 40)
            headers = list(_HEADER.iter_unpack(self._data[start : start + count * _HEADER.size]))
            for name, offset, size in headers:
                at = headers[names][1] + name
                self.sections[self._data[at : self._data.find(b"\0", at)].decode()] = slice(offset, offset + size)

    @property
    def calls_runtime(self) -> bool:
        names = self.sections.get(".dynstr", slice(0, 0))
        return any(self._data.find(name, names.start, names.stop) >= 0 for name in _RUNTIME_NAMES)

    def parts(self) -> Iterator[EmbeddedCode]:
        notes, at = self._data[self.sections.get(_SECTION, slice(0, 0))], 0
        while at < len(notes):
            size, at = _NOTE.unpack_from(notes, at)[1], at + _NOTE.size
            head, _, code = zlib.decompress(notes[at : at + size]).partition(b"\n")
            facts, (*sizes,) = json.loads(head)
            yield EmbeddedCode(facts, [code[sum(sizes[:n]) :][:length] for n, length in enumerate(sizes)])
            at += size
