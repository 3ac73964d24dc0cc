"""Explains how a child ended badly, at the user's line."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Sequence

from ascemu.cpp.build import Executable
from ascemu.emulator import sites

EXITED, STUCK, UNLAUNCHED, CIRCLING = -1, -2, -3, -4
_SIGNALS: dict[int, str] = {
    signal.SIGSEGV: "used a bad pointer, {detail:#x}, or ran out of stack (SIGSEGV)",
    signal.SIGBUS: "used a bad pointer, {detail:#x} (SIGBUS)",
    signal.SIGFPE: "divided an integer by zero (SIGFPE)",
    signal.SIGABRT: "aborted (SIGABRT)",
}
_CAUSES = {
    EXITED: "called exit({detail}), which a kernel cannot do",
    STUCK: "ran for {detail} s without calling Ascend C, so it was taken for an endless loop. A raw pointer never "
    "sees another core's later write: poll with GetValue. If the loop is meant to be this long, raise --patience",
    CIRCLING: "made call after call without coming to any new address in GM, so it was taken for an endless loop. "
    "If the loop is meant to be this long, raise --patience",
    UNLAUNCHED: "called this kernel like a function; launch it with <<<block_dim, nullptr, stream>>>",
}


def describe(cause: int, detail: int) -> str:
    """What the child did, as the rest of a sentence."""
    text = {**_SIGNALS, **_CAUSES}.get(cause) or f"was stopped by {signal.Signals(cause).name}"
    return text.format(detail=detail % (1 << 64) if cause > 0 else detail)


def user_site(executable: Executable, frames: Sequence[int]) -> int:
    """The innermost of the user's lines in a backtrace, if binutils is there to tell."""
    if not frames or not shutil.which("addr2line"):
        return sites.UNKNOWN
    command = ["addr2line", "--inlines", "-e", os.fspath(executable.path), *(hex(frame) for frame in frames)]
    found = subprocess.run(command, capture_output=True, encoding="utf-8", errors="surrogateescape")
    for file, line in re.findall(r"^(.+):(\d+)", found.stdout, re.MULTILINE):
        if file in executable.user_files and line != "0":
            return sites.site_of(file, int(line))
    return sites.UNKNOWN
