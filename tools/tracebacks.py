"""Tracebacks that show the user's frames only."""

import os
import sys
from traceback import FrameSummary, StackSummary, TracebackException

import simpy

from ascemu.emulator import sites
from ascemu.emulator.errors import AscemuError
from ascemu.tools.text import printable_lines

_SIMPY = os.path.join(os.path.dirname(simpy.__file__), "")


def is_users(file: str) -> bool:
    return not (sites.is_internal(file) or file.startswith((_SIMPY, "<frozen ")))


def describe(error: BaseException, full: bool = False) -> str:
    """An exception as Python prints it but, unless `full`, without the emulator's frames."""
    report = TracebackException.from_exception(error)
    pending = [] if full else [report]
    while pending:
        part = pending.pop()
        part.stack = StackSummary.from_list([frame for frame in part.stack if is_users(frame.filename)])
        pending += filter(None, [part.__cause__, part.__context__, *(getattr(part, "exceptions", None) or ())])
    if isinstance(error, AscemuError) and error.site:
        # A line of C++, or of a kernel that ran later, is in no Python frame.
        site = sites.location(error.site)
        if site not in [(frame.filename, frame.lineno) for frame in report.stack]:
            report.stack.append(FrameSummary(site.file, site.line, "<kernel>"))
    lines = list(report.format())
    if sys.version_info < (3, 11):
        lines += [f"{note}\n" for note in getattr(error, "__notes__", ())]
    return printable_lines("".join(lines).replace("\nascemu.emulator.errors.", "\n").rstrip("\n"))
