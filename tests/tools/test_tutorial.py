"""The tutorial: each step takes a piece of advice for the one before, and is faster for it."""

import json
import runpy
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).parents[2]
STEPS = sorted((ROOT / "examples" / "tutorial").glob("step*.py"))


def test_each_step_makes_the_change_that_was_advised(ascemu):
    launches, sources = [], [step.read_text().split("\n") for step in STEPS]
    for step in STEPS:
        result = ascemu("run", "--json", "a.json", step)
        assert result.returncode == 0 and "no findings" in result.stderr
        launches += json.loads(Path("a.json").read_text())["launches"]
    assert all(slow["task_us"] > 1.1 * fast["task_us"] for slow, fast in pairwise(launches))
    tiles, barrier, buffers = (
        next(advice for advice in launch["advice"] if advice["kind"] != "idle-cores") for launch in launches[:3]
    )

    assert [site["change"] for site in tiles["sites"]] == ["make the tiles 16 times as long"]
    assert [line.replace("TILE = 256", "TILE = 4096") for line in sources[0][1:]] == sources[1][1:]

    ((line, change),) = [(site["line"], site["change"]) for site in barrier["sites"]]
    assert change == "delete it" and sources[1][1 : line - 1] + sources[1][line:] == sources[2][1:]

    assert buffers["kind"] == "single-buffer"
    assert [site["change"] for site in buffers["sites"][:3]] == [f"give {x}_local 2 buffers, not 1" for x in "xyz"]
    assert sum("_queue, 2, " in line for line in sources[3]) == 3


def test_the_two_barriers_that_stay_are_needed(ascemu):
    lines = STEPS[2].read_text().splitlines()
    barriers = [number for number, line in enumerate(lines) if "pipe_barrier" in line]
    assert len(barriers) == 2
    for number in barriers:
        Path("without.py").write_text("\n".join(lines[:number] + lines[number + 1 :]))
        assert "error: race" in ascemu("run", "-q", "without.py").stderr


def test_the_pictures_and_figures_are_current():
    contents = runpy.run_path(str(ROOT / "docs" / "figures.py"))["contents"]()
    stale = [path.name for path, text in contents.items() if path.read_text("utf-8") != text]
    assert not stale, "run `python docs/figures.py`"
