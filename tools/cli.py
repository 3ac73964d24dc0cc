"""The `ascemu` command.

A subcommand is a module with `add_arguments(parser)` and `main(options) -> int`. Only the one in use is imported.
"""

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import Final

from ascemu.tools.imports import load
from ascemu.tools.status import INTERRUPTED, BadUsage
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
    arguments = sys.argv[1:] if arguments is None else list(arguments)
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
        print(f"ascemu {options.subcommand}: error: {printable(str(error))}", file=sys.stderr)
        return error.status
    except KeyboardInterrupt:
        return INTERRUPTED
