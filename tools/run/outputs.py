"""The files that a run can write."""

import argparse
import importlib
import os
from contextlib import nullcontext
from pathlib import Path
from typing import Final, NamedTuple

from ascemu.tools.process import files
from ascemu.tools.process.status import BadUsage
from ascemu.tools.record import RunRecord


class OutputOption(NamedTuple):
    """`module` has `write(run, path)`. One that fills a folder makes it whole by itself, and says what is `at_risk`."""

    module: str
    metavar: str
    help: str


OUTPUTS: Final = {
    "json": OutputOption("ascemu.tools.exports.results", "FILE", "write the launches and findings as JSON"),
    "trace": OutputOption("ascemu.tools.exports.perfetto", "FILE", "write every instruction, for Perfetto"),
    "report": OutputOption(
        "ascemu.tools.report.page", "FILE", "write a web page with the timeline, the source and advice"
    ),
    "profile": OutputOption("ascemu.tools.exports.profile", "DIR", "write CSV files like those of msprof"),
    "svg": OutputOption("ascemu.tools.views.picture", "FILE", "write a picture of the longest launch's timeline"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("files, which are written even when the run fails")
    for name, output in OUTPUTS.items():
        group.add_argument(f"--{name}", metavar=output.metavar, help=output.help)


def requested(options: argparse.Namespace, words: list[str]) -> dict[str, Path]:
    """Where each output goes. Mistakes are refused now, not after a long run, and the program may change folder.

    Any of `words`, which are the program and its arguments, may name an input.
    """
    paths: dict[str, Path] = {}
    inputs = [*filter(None, [*words, *(word.partition("=")[2] for word in words), options.chip])]
    taken: dict[str, str] = {}
    for name, output in OUTPUTS.items():
        given, is_folder = getattr(options, name), output.metavar == "DIR"
        if given is None:
            continue
        path = paths[name] = Path(given).absolute()
        if os.path.exists(path) and path.is_dir() != is_folder:
            raise BadUsage(f"--{name} needs a {'folder' if is_folder else 'file'}, and {given!r} is not one")
        if not files.can_write(path):
            raise BadUsage(f"--{name} cannot write to {given}")
        lost = (
            importlib.import_module(output.module).at_risk(path)
            if is_folder
            else files.what_would_be_lost(path, inputs)
        )
        if lost := lost or taken.get(os.path.realpath(path)):
            raise BadUsage(
                f"--{name} would overwrite {lost}; it takes the name of a {'folder' if is_folder else 'file'} to write"
            )
        taken[os.path.realpath(path)] = f"what --{name} writes"
    return paths


def write(run: RunRecord, paths: dict[str, Path]) -> list[str]:
    """Writes all that it can, and returns what went wrong."""
    problems = []
    for name, path in paths.items():
        output = OUTPUTS[name]
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with nullcontext(path) if output.metavar == "DIR" else files.whole(path) as draft:
                importlib.import_module(output.module).write(run, draft)
        except OSError as error:
            problems.append(f"--{name} could not write {path}: {error.strerror}")
    return problems
