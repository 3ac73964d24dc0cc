"""The end of a run: its advice, its files, its summary and its exit status."""

import argparse
from pathlib import Path

import attrs

from ascemu.emulator.diagnostics.findings import ERROR
from ascemu.tools.process import interrupts, streams
from ascemu.tools.process.status import CLEAN, FAILED, INTERRUPTED
from ascemu.tools.record import LaunchRecord, RunRecord
from ascemu.tools.run import outputs, questions
from ascemu.tools.text import printable
from ascemu.tools.views import summary, terminal


def conclude(
    run: RunRecord, options: argparse.Namespace, paths: dict[str, Path], status: int, remarks: list[str]
) -> int:
    run = attrs.evolve(run, status=status, remarks=remarks)
    try:
        advice = [] if status == INTERRUPTED else _advice_lines(run, options)
    except KeyboardInterrupt:
        advice, status = [], INTERRUPTED
    finally:
        with interrupts.held() as hold:
            problems = outputs.write(run, paths)
        status = hold.status(status)
    answers, unanswered = questions.outcome(options.why, run.answers)
    _sum_up(run, options, advice + answers, remarks + problems + unanswered)
    failed = problems or unanswered or any(finding.severity == ERROR for finding in run.findings)
    return max(status, FAILED if failed else CLEAN)


def _advice_lines(run: RunRecord, options: argparse.Namespace) -> list[str]:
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
    return len(launch.trace.blocks) <= 512 and len(launch.trace) <= 100_000


def _sum_up(run: RunRecord, options: argparse.Namespace, advice: list[str], remarks: list[str]) -> None:
    lines = []
    if not options.quiet:
        lines += ["", *summary.launch_lines(run, options.all), ""]
        if run.launches:
            lines += [*summary.timeline_lines(summary.featured(run), terminal.width(), terminal.glyphs()), ""]
    lines += advice + summary.finding_lines(run.findings, options.all)
    lines += [f"ascemu: {printable(remark)}" for remark in remarks]
    if run.findings or not options.quiet:
        unfinished = ", but the program did not succeed" * (run.status != CLEAN and not run.findings)
        uncomputed = " (values were not computed)" * options.timing_only
        lines.append(f"ascemu: {summary.verdict(run)}{unfinished}{uncomputed}")
    if lines:
        with streams.telling():
            terminal.show(lines)
