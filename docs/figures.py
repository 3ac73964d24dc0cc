"""Draws docs/images again, and the measured parts of tutorial.md and testing.md: `python docs/figures.py`."""

import re
import runpy
from pathlib import Path

from ascemu.host import settings
from ascemu.tools.advice import Study, advise
from ascemu.tools.record import LaunchRecord
from ascemu.tools.testing import assert_double_buffered
from ascemu.tools.views import picture
from ascemu.tools.views.advice import advice_lines

DOCS = Path(__file__).resolve().parent
EXAMPLES = DOCS.parent / "examples"
TAKEN = ("small-tiles", "needless-barrier", "single-buffer")


def measure(program):
    launches = []
    with settings.applied(settings.Settings(on_launch=launches.append)):
        runpy.run_path(str(program), run_name="__main__")
    return LaunchRecord.of(launches[0])


def failure():
    with settings.applied(settings.Settings()):
        try:
            assert_double_buffered(runpy.run_path(str(EXAMPLES / "test_pipeline.py"))["run_add"](buffers=1))
        except AssertionError as error:
            return f"AssertionError: {error}"


def contents():
    """What each generated file should hold."""
    steps = {path: measure(path) for path in sorted((EXAMPLES / "tutorial").glob("step*.py"))}
    files = {DOCS / "images" / "timeline.svg": picture.draw(measure(EXAMPLES / "add.py"))}
    parts = {}
    table = [
        "| Program | Cycles | Task, µs | Advice taken | Forecast saving | Real saving |",
        "|---|--:|--:|---|--:|--:|",
    ]
    launches = list(steps.values())
    for number, (path, launch) in enumerate(steps.items(), 1):
        # All the pictures are to one scale.
        files[DOCS / "images" / f"step{number}.svg"] = picture.draw(launch, launches[1].cycles)
        row = f"| [{path.name}](../../examples/tutorial/{path.name}) | {launch.cycles:,} | {launch.task_us:.2f} |"
        if number == len(steps):
            table.append(f"{row} | | |")
            continue
        study = Study(launch)
        taken = next(advice for advice in advise(study) if advice.kind == TAKEN[number - 1])
        words = "\n".join(advice_lines(study, [taken])).replace(f"{path.parent}/", "")
        parts[f"advice {number}"] = f"```text\n{words}```"
        table.append(f"{row} `{taken.kind}` | {taken.cycles:,} | {launch.cycles - launches[number].cycles:,} |")
    parts["table"] = "\n".join(table)
    parts["failure"] = f"```text\n{failure()}\n```"
    for page in (DOCS / "guides" / "tutorial.md", DOCS / "guides" / "testing.md"):
        files[page] = re.sub(
            r"(?s)<!-- (table|failure|advice \d) -->\n.*?<!-- end -->",
            lambda match: f"<!-- {match[1]} -->\n{parts[match[1]]}\n<!-- end -->",
            page.read_text("utf-8"),
        )
    return files


if __name__ == "__main__":
    for path, text in contents().items():
        path.write_text(text, "utf-8")
