"""The `ascemu` command.

A subcommand is a module with `add_arguments(parser)` and `main(options) -> int`. Only the one in use is imported.
"""

import argparse
import atexit
import importlib
import os
import sys
import threading
from collections.abc import Sequence
from typing import Final

from ascemu.tools.process import interrupts, streams
from ascemu.tools.process.imports import load
from ascemu.tools.process.status import FAILED, INTERRUPTED, BadUsage
from ascemu.tools.text import printable

COMMANDS: Final = {
    "run": ("ascemu.tools.run.command", "run a Python or Ascend C program on the emulator"),
    "exec": ("ascemu.tools.execute.command", "run any command as if the toolkit and a card were there"),
    "compare": ("ascemu.tools.compare.command", "compare two runs, or a run and a real card's profile"),
    "sweep": ("ascemu.tools.sweep.command", "run a kernel over a grid of parameters"),
    "tune": ("ascemu.tools.tune.command", "search for a kernel's fastest parameters"),
    "chips": ("ascemu.tools.chips", "list the chips that can be emulated"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    streams.mend()
    interrupts.catch_sigterm()
    try:
        status = interrupts.exit_status(_guarded(sys.argv[1:] if arguments is None else list(arguments)))
    finally:
        interrupts.release_sigterm()
    if arguments is None and status >= INTERRUPTED and sum(not thread.daemon for thread in threading.enumerate()) > 1:
        atexit._run_exitfuncs()
        os._exit(status)  # Python would wait for the program's threads, and so for another Ctrl-C.
    return status


def _guarded(arguments: list[str]) -> int:
    """The command's status. Trouble with a file or a stream ends it with a message."""
    failure = None
    try:
        status = _dispatch(arguments)
    except KeyboardInterrupt:
        status = INTERRUPTED
    except OSError as error:
        status, failure = FAILED, error
    problem = streams.flush_output(failure)
    if failure and not problem:
        problem = ": ".join(map(str, filter(None, (failure.filename, failure.strerror or failure))))
    if problem:
        streams.tell(f"ascemu: error: {printable(problem)}")
    return max(status, FAILED) if problem else status


def _dispatch(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="ascemu", description="An emulator of the Ascend NPU.", allow_abbrev=False)
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    subparsers = parser.add_subparsers(dest="subcommand", metavar="COMMAND")
    for name, (module, purpose) in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if arguments[:1] == [name]:
            load(module).add_arguments(subparser)
    options = parser.parse_args(arguments)
    if options.version:
        print("ascemu", importlib.import_module("importlib.metadata").version("ascemu"))
        return 0
    if options.subcommand is None:
        parser.error(f"name a command: {', '.join(COMMANDS)}")
    try:
        return int(importlib.import_module(COMMANDS[options.subcommand][0]).main(options))
    except BadUsage as error:
        streams.tell(f"ascemu {options.subcommand}: error: {printable(str(error))}")
        return error.status
