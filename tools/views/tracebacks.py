"""Tracebacks that show the user's frames only."""

import os
import re
import sys
from traceback import FrameSummary, StackSummary, TracebackException
from types import TracebackType

import simpy

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import AscemuError, FindingsError
from ascemu.tools.record import Failure
from ascemu.tools.text import printable_lines

_SIMPY = os.path.join(os.path.dirname(simpy.__file__), "")


def _is_users(file: str) -> bool:
    return not (sites.is_internal(file) or file.startswith((_SIMPY, "<frozen ", "<unknown>")))


def users_frames(traceback: TracebackType | None) -> TracebackType | None:
    """A copy of a traceback without the emulator's frames."""
    entries = []
    while traceback is not None:
        if _is_users(traceback.tb_frame.f_code.co_filename):
            entries.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(entries):
        traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback


def failure(error: BaseException) -> Failure:
    """An exception as a run's record keeps it."""
    if isinstance(error, AscemuError):
        words, site = error.message, error.site
    elif isinstance(error, SyntaxError) and error.filename and error.lineno:
        words, site = error.msg, sites.site_of(error.filename, error.lineno)
    else:
        words, site = str(TracebackException.from_exception(error)), sites.UNKNOWN  # which survives a bad __str__
    site = site or sites.raised_at(users_frames(error.__traceback__))
    title = ": ".join([type(error).__name__, *str(words).strip().splitlines()[:1]])
    return Failure(title, describe(error), sites.location(site) if site else None)


def describe(error: BaseException, full: bool = False) -> str:
    """An exception as Python prints it but, unless `full`, without the emulator's frames."""
    report = TracebackException.from_exception(error)
    pending = [] if full else [report]
    while pending:
        part = pending.pop()
        part.stack = StackSummary.from_list([frame for frame in part.stack if _is_users(frame.filename)])
        pending += filter(None, [part.__cause__, part.__context__, *(getattr(part, "exceptions", None) or ())])
    if not full and isinstance(error, KeyboardInterrupt) and report.__cause__ and not report.__cause__.stack:
        report.__cause__ = None  # SimPy raises a copy of the interrupt.
    if isinstance(error, AscemuError) and error.site and not isinstance(error, FindingsError):
        # A line of C++, or of a kernel that ran later, is in no Python frame.
        site = sites.location(error.site)
        report.stack[:] = [frame for frame in report.stack if frame.name != sites.FOREIGN]
        if site.frames[0].place not in [(frame.filename, frame.lineno) for frame in report.stack]:
            report.stack.extend(
                FrameSummary(frame.file, frame.line, frame.function or "<kernel>", line=frame.text)
                for frame in reversed(site.frames)
            )
    lines = list(report.format())
    if sys.version_info < (3, 11):
        lines += [f"{note}\n" for note in getattr(error, "__notes__", ())]
    return printable_lines(re.sub(r"(?m)^ascemu\.[a-z_.]+\.(?=[A-Z])", "", "".join(lines)).rstrip("\n"))
