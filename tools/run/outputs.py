"""The files that a run can write."""

import argparse
import importlib
import os
from pathlib import Path
from typing import Final, NamedTuple

from ascemu.tools.record import Run
from ascemu.tools.status import BadUsage


class Output(NamedTuple):
    """`module` has `write(run, path)`."""

    module: str
    metavar: str
    help: str


OUTPUTS: Final = {
    "json": Output("ascemu.tools.exports.results", "FILE", "write the launches and findings as JSON"),
    "trace": Output("ascemu.tools.exports.perfetto", "FILE", "write every instruction, for Perfetto"),
    "report": Output("ascemu.tools.report.page", "FILE", "write a web page with the timeline, the source and advice"),
    "profile": Output("ascemu.tools.exports.profile", "DIR", "write CSV files like those of msprof"),
    "svg": Output("ascemu.tools.views.picture", "FILE", "write a picture of the longest launch's timeline"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("files, which are written even when the run fails")
    for name, output in OUTPUTS.items():
        group.add_argument(f"--{name}", metavar=output.metavar, help=output.help)


def requested(options: argparse.Namespace, inputs: list[str]) -> dict[str, Path]:
    """Where each output goes. Mistakes are refused now, not after a long run, and the program may change folder."""
    paths: dict[str, Path] = {}
    inputs = [*inputs, *filter(None, [options.chip])]
    taken = {os.path.realpath(file): f"the input {file}" for file in inputs}
    for name, output in OUTPUTS.items():
        given = getattr(options, name)
        if given is None:
            continue
        path = paths[name] = Path(given).absolute()
        if path.exists() and path.is_dir() != (output.metavar == "DIR"):
            raise BadUsage(f"--{name} needs a {'file' if path.is_dir() else 'folder'}, and {given!r} is not one")
        nearest = next(place for place in (path, *path.parents) if place.exists())
        if not os.access(nearest, os.W_OK) or (nearest != path and not nearest.is_dir()):
            raise BadUsage(f"--{name} cannot write to {given}")
        if given.endswith(".py") and path.exists():
            raise BadUsage(f"--{name} would overwrite the program {given}; it takes the name of a file to write")
        if os.path.realpath(path) in taken:
            raise BadUsage(f"--{name} would overwrite {taken[os.path.realpath(path)]}")
        taken[os.path.realpath(path)] = f"what --{name} writes"
    return paths


def write(run: Run, paths: dict[str, Path]) -> list[str]:
    """Writes all that it can, and returns what went wrong."""
    problems = []
    for name, path in paths.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            importlib.import_module(OUTPUTS[name].module).write(run, path)
        except OSError as error:
            problems.append(f"--{name} could not write {path}: {error.strerror}")
    return problems
