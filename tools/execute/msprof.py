"""`msprof`: runs its program, and writes the emulator's profile of it."""

import os
import shlex
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from ascemu.tools.execute import gathering
from ascemu.tools.execute.waiting import wait_for
from ascemu.tools.process import interrupts
from ascemu.tools.process.status import BadUsage
from ascemu.tools.run import conclusion, outputs

_USAGE = "msprof [op [simulator]] [--output=DIR] [OPTIONS] (PROGRAM [ARGS...] | --application='PROGRAM ARGS')"
_REFUSED = ("config", "export", "parse", "query", "analyze", "dynamic", "pid")


def _parse(arguments: Sequence[str]) -> tuple[list[str], dict[str, str], list[str]]:
    """The mode's words, the options, and the command."""
    words, options = list(arguments), {}
    mode = [words.pop(0) for word in ("op", "simulator") if words[:1] == [word]]
    while words and words[0].startswith("-"):
        name, equals, value = words.pop(0).lstrip("-").partition("=")
        options[name] = value if equals or not words or name == "help" else words.pop(0)
    return mode, options, words or shlex.split(options.pop("application", ""))


def main(arguments: Sequence[str]) -> int:
    mode, given, command = _parse(arguments)
    if refused := next((name for name in _REFUSED if name in given), None):
        print(f"msprof: --{refused} is not emulated: this msprof only runs a program", file=sys.stderr)
        return 3
    if not command:
        print(f"usage: {_USAGE}", file=sys.stderr)
        return 0 if "help" in given else 2
    options, is_part = gathering.options(), gathering.current() is not None
    name = f"{'OPPROF' if mode else 'PROF'}_{time.strftime('%Y%m%d%H%M%S')}_{os.getpid()}"
    paths = {"profile": Path(given.pop("output", "."), name).absolute()}
    options.chip = options.chip or given.pop("soc-version", None)
    if given:
        unused = ", ".join(f"--{name}" for name in given)
        print(f"msprof: the profile has every launch and the emulator's own metrics, despite {unused}", file=sys.stderr)
    try:
        with gathering.Gathering(options) as gathered:
            code, is_interrupted = wait_for(command, {**os.environ, **gathered.variables})
            if is_interrupted:
                gathered.wait_for_records()
            run, status, remarks = gathered.merged(shlex.join(command))
    except BadUsage as error:
        print(f"msprof: {error}", file=sys.stderr)
        return error.status
    code = code if code >= 0 else 128 - code
    with interrupts.held():
        problems = outputs.write(run, paths)
    print(*problems or [f"msprof: the profile is in {paths['profile']}"], file=sys.stderr)
    if not is_part:
        return code or conclusion.conclude(run, options, {}, max(status, bool(problems)), remarks)
    return code or bool(problems)
