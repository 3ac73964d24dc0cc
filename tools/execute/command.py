"""`ascemu exec`: runs any command with the stand-in toolkit, and sums up every program that it starts."""

import argparse
import os
import shlex
import shutil
import signal
import sys

from ascemu.cpp.errors import CppError
from ascemu.cpp.toolkit import folder
from ascemu.tools.execute.gathering import Gathering
from ascemu.tools.execute.waiting import wait_for
from ascemu.tools.process import interrupts
from ascemu.tools.process.status import FAILED, INTERRUPTED, NOT_EMULATED, BadUsage
from ascemu.tools.run import choices, conclusion, outputs
from ascemu.tools.text import printable_lines

_NEEDS_CMAKE = "cmake was not found; install it with `pip install cmake` or `apt install cmake`"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] COMMAND [ARGS...]"
    parser.add_argument("program", metavar="COMMAND", help="such as bash, make, pip or pytest")
    parser.add_argument("arguments", metavar="ARGS", nargs=argparse.REMAINDER, help="passed to it").required = False
    choices.add_arguments(parser)


def _require(program: str, path: str) -> None:
    if shutil.which(program, path=path):
        return
    if program == "cmake":
        raise BadUsage(_NEEDS_CMAKE)
    if os.path.isfile(program):
        remedy = shlex.quote(f"./{program}") if os.access(program, os.X_OK) else f"bash {shlex.quote(program)}"
        raise BadUsage(f"{program} is a file, not a command; did you mean `ascemu exec {remedy}`?")
    several = "; for a line of shell, use `ascemu exec bash -c '...'`" * (" " in program)
    raise BadUsage(f"no command is named {program}{several}")


def main(options: argparse.Namespace) -> int:
    command = [options.program, *options.arguments]
    choices.settings_of(options)
    paths = outputs.requested(options, command)
    try:
        environment = folder.environment(os.environ)
    except CppError as error:
        print(f"ascemu exec: error: {printable_lines(str(error))}", file=sys.stderr)
        return FAILED
    _require(options.program, environment["PATH"])
    with Gathering(options) as gathering:
        code, is_interrupted = wait_for(command, environment | gathering.variables)
        with interrupts.held() as hold:
            if is_interrupted:
                gathering.wait_for_records()
            run, status, remarks = gathering.merged(shlex.join(command))
        if is_interrupted:
            status = INTERRUPTED
        elif code:
            status = max(status, NOT_EMULATED if gathering.has_refusal else FAILED)
            how = f"exited with status {code}" if code > 0 else f"was stopped by {signal.Signals(-code).name}"
            remarks.append(f"the command {how}")
            if os.path.exists("CMakeLists.txt") and not shutil.which("cmake"):
                remarks.append(_NEEDS_CMAKE)
    return conclusion.conclude(run, options, paths, hold.status(status), remarks)
