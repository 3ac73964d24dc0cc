"""`ascemu run`: runs a program, collects the findings of every device that it makes, and sums up."""

import argparse
import re
import sys
from collections.abc import Callable
from contextlib import suppress

from ascemu.emulator.chip import DEFAULT_CHIP, Chip, load_chip
from ascemu.emulator.errors import NotEmulated, UsageError
from ascemu.emulator.findings import ERROR, KINDS
from ascemu.host import Device, settings
from ascemu.tools.record import LaunchRecord, Recorder, Run
from ascemu.tools.run import outputs, programs
from ascemu.tools.run.progress import ProgressBar
from ascemu.tools.status import CLEAN, FAILED, INTERRUPTED, NOT_EMULATED, BadUsage
from ascemu.tools.text import printable
from ascemu.tools.views import summary, terminal

_RULE = re.compile(r"(?P<alone>[a-z-]+)|(?:(?P<kind>[a-z-]+)@)?.+:[1-9]\d*")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] PROGRAM [ARGS...]"
    parser.epilog = (
        "exit status: 0 clean or warnings only, 1 the program failed or a finding is an error, 2 bad usage, "
        "3 something is not emulated"
    )
    add = parser.add_argument
    add("program", metavar="PROGRAM", help=f"a Python script, or Ascend C source ({' '.join(programs.CPP_SUFFIXES)})")
    add("arguments", metavar="ARGS", nargs=argparse.REMAINDER, help="passed to the program").required = False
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
    add("--full-traceback", action="store_true", help="keep the emulator's own frames in tracebacks")
    outputs.add_arguments(parser)
    add = parser.add_argument_group("Ascend C").add_argument
    for flags, name, metavar, purpose in (
        (["-I"], "include_dirs", "DIR", "search a folder for headers"),
        (["-D"], "defines", "NAME[=VALUE]", "define a macro"),
        (["--include"], "includes", "FILE", "include a header before each source"),
        (["-l"], "link", "NAME", "link one of the system's libraries"),
        (["--operator"], "operators", "DIR", "provide an operator project's aclnn calls, or build its kernel test"),
        (["-s", "--source"], "sources", "FILE", "compile a further source"),
    ):
        add(*flags, dest=name, metavar=metavar, action="append", default=[], help=purpose)
    add("--gdb", action="store_true", default=None, help="run the program under gdb")
    add("--patience", type=int, metavar="SECONDS", help="how long a kernel may loop with no call; 0 is for ever")


def main(options: argparse.Namespace) -> int:
    program = programs.prepare(options)
    paths = outputs.requested(options)
    session = _Session(options)
    streams = sys.stdout, sys.stderr
    with settings.applied(session.settings):
        session.attempt(program)
        session.finish()
    with suppress(OSError, ValueError):  # the program may have closed it, or its reader may have left
        sys.stdout.flush()
    sys.stdout, sys.stderr = streams
    run = session.record()
    try:
        advice = [] if session.status == INTERRUPTED else _advice_lines(run, options)
    finally:
        problems = outputs.write(run, paths)
    _sum_up(run, options, advice, session.remarks + problems)
    failed = problems or any(finding.severity == ERROR for finding in run.findings)
    return max(session.status, FAILED if failed else CLEAN)


class _Session:
    """The devices of one run, and how it has gone so far."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._chip = _chip(options.chip)
        self._recorder = Recorder()
        self._progress = ProgressBar()
        self.status = CLEAN
        self.remarks: list[str] = []
        self.settings = settings.Settings(
            chip=self._chip,
            auto_sync=None if options.auto_sync is None else options.auto_sync == "on",
            fresh_memory=options.fresh_memory,
            collect=True,
            timing_only=options.timing_only,
            suppress=_rules(options.suppress),
            on_device=self._adopt,
            on_launch=self._recorder.add_launch,
        )

    def _adopt(self, device: Device) -> None:
        self._recorder.add_device(device)
        if not self._options.quiet:
            self._progress.watch(device.machine)

    def attempt(self, action: Callable[[], object]) -> bool:
        """Runs the user's code, and reports how it ended. Returns whether it raised nothing."""
        try:
            self._exited(action())
        except SystemExit as error:
            self._exited(error.code)
        except BaseException as error:
            from ascemu.tools.tracebacks import describe

            self._progress.clear()
            with suppress(OSError, ValueError):
                sys.stdout.flush()
            print(describe(error, self._options.full_traceback), file=sys.stderr)
            self.status = max(self.status, _status_of(error))
        else:
            return True
        return False

    def _exited(self, code: object) -> None:
        if code is None or code == 0:
            return
        self.status = max(self.status, FAILED)
        if isinstance(code, int):
            self.remarks.append(f"the program exited with status {code}")
        else:
            print(code, file=sys.stderr)

    def finish(self) -> None:
        """Runs what the program left queued. Each failure that this turns up is reported once."""
        for device in self._recorder.devices:
            for _ in range(summary.MOST_FINDINGS):
                if self.status == INTERRUPTED or self.attempt(device.synchronize):
                    break

    def record(self) -> Run:
        return self._recorder.run(self._options.program, self._chip)


def _chip(name: str | None) -> Chip | None:
    try:
        return None if name is None else load_chip(name)
    except UsageError as error:
        raise BadUsage(error.message) from None


def _rules(given: list[str]) -> tuple[str, ...]:
    for rule in given:
        match = _RULE.fullmatch(rule)
        if match is None:
            raise BadUsage(f"--suppress takes KIND, FILE:LINE or KIND@FILE:LINE, not {rule!r}")
        if (kind := match["alone"] or match["kind"]) not in (None, *KINDS):
            raise BadUsage(f"no finding is of the kind {kind!r}; the kinds are {', '.join(KINDS)}")
    return tuple(given)


def _status_of(error: BaseException) -> int:
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED
    return NOT_EMULATED if isinstance(error, NotEmulated) or isinstance(error.__cause__, NotEmulated) else FAILED


def _advice_lines(run: Run, options: argparse.Namespace) -> list[str]:
    """Studies the launches. Unasked, that is only the longest of a sound run, and only if it is quick to study."""
    launches = run.longest_of_each_kernel
    if not options.advice:
        sound = not options.quiet and all(finding.severity != ERROR for finding in run.findings)
        launches = [launch for launch in launches[:1] if sound and _is_quick_to_study(launch)]
    if not launches:
        return []
    from ascemu.tools.advice import Study, advise
    from ascemu.tools.views.advice import advice_lines, analysis_lines

    lines = []
    for launch in launches[: None if options.all else summary.MOST_LAUNCHES]:
        if not launch.is_whole:
            lines += [f"{printable(launch.kernel)} gets no advice: it left no whole trace", ""] * options.advice
            continue
        study = Study(launch)
        advice = run.advice[launch] = advise(study)
        if options.advice:
            lines += analysis_lines(study) + (advice_lines(study, advice) or ["no advice for it", ""])
        else:
            lines += advice_lines(study, advice[:1])
            lines += [f"--advice has {len(advice) - 1} more, and the critical path", ""] * (len(advice) > 1)
    return lines


def _is_quick_to_study(launch: LaunchRecord) -> bool:
    return len(launch.trace.blocks) <= 512 and max(map(len, launch.trace)) <= 20_000


def _sum_up(run: Run, options: argparse.Namespace, advice: list[str], remarks: list[str]) -> None:
    lines = []
    if not options.quiet:
        lines += ["", *summary.launch_lines(run, options.all), ""]
        if run.launches:
            lines += [*summary.timeline_lines(summary.featured(run), terminal.width(), terminal.glyphs()), ""]
    lines += advice + summary.finding_lines(run.findings, options.all)
    lines += [f"ascemu: {printable(remark)}" for remark in remarks]
    if run.findings or not options.quiet:
        lines.append(f"ascemu: {summary.verdict(run)}" + (" (values were not computed)" * options.timing_only))
    if lines:
        terminal.show(lines)
