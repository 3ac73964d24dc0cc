"""The options that `run` and `exec` share."""

import argparse

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.diagnostics.findings import flaw_in_rule
from ascemu.emulator.hardware.chip import DEFAULT_CHIP, Chip, load_chip
from ascemu.host import settings
from ascemu.tools.process.status import BadUsage
from ascemu.tools.run import outputs, questions


def add_arguments(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    """Returns the group of those that are for Ascend C."""
    parser.epilog = (
        "exit status: 0 clean or warnings only, 1 the program failed or a finding is an error, 2 bad usage, "
        "3 something is not emulated"
    )
    add = parser.add_argument
    add("--chip", metavar="NAME|FILE", help=f"overrules the program's chip (default: its own, or {DEFAULT_CHIP})")
    add("--auto-sync", choices=("on", "off"), help="whether the compiler's automatic flags are inserted")
    add(
        "--suppress",
        metavar="RULE",
        action="append",
        default=[],
        help="mute findings by KIND, FILE:LINE or KIND@FILE:LINE; may be repeated",
    )
    add(
        "--fresh-memory",
        choices=settings.FRESH_MEMORY,
        help="what unwritten GM and pinned memory hold (default: poison); with zero, reading them is only a warning",
    )
    add("--timing-only", action="store_true", help="skip the arithmetic: times are right, values are not")
    amount = parser.add_mutually_exclusive_group().add_argument
    amount("-q", "--quiet", action="store_true", help="print findings only")
    amount("--all", action="store_true", help="print every launch and finding, however many")
    add("--advice", action="store_true", help="print each kernel's critical path, its waits and all advice")
    add(
        "--why",
        metavar="ELEMENT",
        action="append",
        default=[],
        help="print the steps that made an element of a kernel's argument, such as 'z[200]'; may be repeated",
    )
    add("--full-traceback", action="store_true", help="keep the emulator's own frames in tracebacks")
    outputs.add_arguments(parser)
    group = parser.add_argument_group("Ascend C")
    add = group.add_argument
    add("--patience", type=int, metavar="SECONDS", help="how long a kernel may loop with no call; 0 is for ever")
    return group


def defaults() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    return parser.parse_args([])


def settings_of(options: argparse.Namespace) -> settings.Settings:
    if options.patience is not None and options.patience < 0:
        raise BadUsage("--patience is a number of seconds, or 0 for no limit")
    for text in options.why:
        questions.parse(text)
    return settings.Settings(
        chip=_chip(options.chip),
        auto_sync=None if options.auto_sync is None else options.auto_sync == "on",
        fresh_memory=options.fresh_memory,
        collect=True,
        timing_only=options.timing_only,
        explain=bool(options.why),
        gdb=bool(getattr(options, "gdb", False)),
        suppress=_rules(options.suppress),
        patience_seconds=options.patience,
    )


def _chip(name: str | None) -> Chip | None:
    try:
        return None if name is None else load_chip(name)
    except UsageError as error:
        raise BadUsage(error.message) from None


def _rules(given: list[str]) -> tuple[str, ...]:
    for rule in given:
        if flaw := flaw_in_rule(rule, "--suppress"):
            raise BadUsage(flaw)
    return tuple(given)
