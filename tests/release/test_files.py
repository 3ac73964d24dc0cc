"""Files that release e55eaf1 wrote still open, and today's files still hold all that a reader of those could rely on.

`e55eaf1/files/` has what the release wrote for its `program.py`, and for two cases of `examples/sweep_add.py`.
"""

import csv
import json
from pathlib import Path

import pytest

from ascemu import host


def outline(value, path=""):
    """Every path of keys in a JSON document, with the type of what lies there."""
    if isinstance(value, dict):
        return {entry for key, inner in value.items() for entry in outline(inner, f"{path}.{key}")}
    if isinstance(value, list):
        return {(path, "list")}.union(*(outline(inner, f"{path}[]") for inner in value if isinstance(inner, dict)))
    return {(path, "number" if type(value) in (int, float) else type(value).__name__)}


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_todays_files_have_the_fields_of_the_releases(python):
    python(
        "ascemu.tools run -q --advice --json new/run.json --trace new/trace.json --profile new/profile program.py", 1
    )
    for name in ("run.json", "trace.json", "profile/format.json"):
        old, new = (json.loads(Path(folder, name).read_text("utf-8")) for folder in (".", "new"))
        assert outline(old) - outline(new) == set()
        assert new.get("otherData", new)["format"] == 1
    for name in ("OpBasicInfo.csv", "PipeUtilization.csv", "Memory.csv"):
        assert set(rows(f"profile/{name}")[0]) <= set(rows(f"new/profile/{name}")[0])


@pytest.mark.parametrize("second", ["profile", "profile/PipeUtilization.csv"])
def test_compare_opens_a_run_and_a_profile(python, second):
    printed = python(f"ascemu.tools compare run.json {second} --kernel move --max-slowdown 1")
    assert [line.count("0.17") for line in printed.splitlines() if "MTE2" in line] == [2]  # microseconds, on each side


def test_a_sweep_resumes_from_the_csv(python):
    before = rows("sweep.csv")
    grid = "n=1,64,65 dtype=float16 block_dim=1"
    python(f"ascemu.tools sweep examples/sweep_add.py {grid} --workers 1 --csv sweep.csv --resume")
    after = rows("sweep.csv")
    assert after[:2] == before and [(row["n"], row["status"]) for row in after[2:]] == [("65", "ok")]


def test_a_chip_file(workshop):
    chip = host.Device("chip.toml").chip
    assert (chip.hbm_gb_per_s, chip.links["gm_to_ub"].latency_cycles, chip.vector_cores) == (1300, 240, 40)
