"""docs/reference/instructions.md is current, and its example runs."""

import re
import runpy
from pathlib import Path

from ascemu.lang import vector
from support import findings

TABLES = runpy.run_path(str(Path(__file__).with_name("instruction_table.py")))
TEXT = TABLES["PAGE"].read_text()
REGENERATE = "run python tests/vector/instruction_table.py"


def test_the_tables_are_current():
    assert TABLES["regenerated"](TEXT) == TEXT, REGENERATE


def test_every_call_is_named():
    assert [name for name in vector.__all__ if name.islower() and f"`{name}`" not in TEXT] == [], REGENERATE


def test_the_example(tmp_path, device):
    script = tmp_path / "example.py"
    script.write_text(re.search(r"```python\n(.*?)```", TEXT, re.DOTALL)[1])
    assert runpy.run_path(str(script))["y"].tolist() == [0, 1, 2, 3, 4, 5, 6, 7, *[1] * 8, *[2] * 8, *[3] * 8]
    assert not findings(device)
