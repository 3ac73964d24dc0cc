"""`ascemu run`: runs a program, collects the findings of every device that it makes, and sums up."""

import argparse
import sys

from ascemu.host import settings
from ascemu.tools.process import interrupts
from ascemu.tools.run import choices, conclusion, outputs, programs
from ascemu.tools.run.session import Session


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] PROGRAM [ARGS...]"
    add = parser.add_argument
    add("program", metavar="PROGRAM", help=f"a Python script, or Ascend C source ({' '.join(programs.CPP_SUFFIXES)})")
    add("arguments", metavar="ARGS", nargs=argparse.REMAINDER, help="passed to the program").required = False
    add = choices.add_arguments(parser).add_argument
    for flags, name, metavar, purpose in (
        (["-I"], "include_dirs", "DIR", "search a folder for headers"),
        (["-D"], "defines", "NAME[=VALUE]", "define a macro"),
        (["--include"], "includes", "FILE", "include a header before each source"),
        (["-l"], "link", "NAME", "link one of the system's libraries"),
        (["--operator"], "operators", "DIR", "provide an operator project's aclnn calls, or build its kernel test"),
        (["-s", "--source"], "sources", "FILE", "compile a further source"),
    ):
        add(*flags, dest=name, metavar=metavar, action="append", default=[], help=f"{purpose}; may be repeated")
    add("--gdb", action="store_true", default=None, help="run the program, or the C++ that it loads, under gdb")


def main(options: argparse.Namespace) -> int:
    program = programs.prepare(options)
    paths = outputs.requested(options, [options.program, *options.arguments, *options.sources, *options.includes])
    session = Session(choices.settings_of(options), options)
    streams = sys.stdout, sys.stderr
    with settings.applied(session.settings):
        session.attempt(program)
        session.finish()
    if options.gdb:
        from ascemu.cpp.debugging import debugger

        session.remarks += ["--gdb had nothing to attach to: the program ran no C++"] * (not debugger.finish())
    with interrupts.held() as hold:
        session.flush_output()
        sys.stdout, sys.stderr = streams
        run = session.record(options.program)
    return conclusion.conclude(run, options, paths, hold.status(session.status), session.remarks)
