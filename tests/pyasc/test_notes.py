"""Python that pyasc rejects runs with a note, and its nearest legal twin draws none."""

import runpy
import textwrap

import pytest

HEADER = """
import numpy as np
import ascemu.lang as asc
FLAG = True

@asc.jit
def scaled(x, by: asc.ConstExpr[int]):
    return x * by

def plain_max(a, b):
    if a > b:
        return a
    return b

@asc.jit
def kernel(n, f):
"""

# The note's words, the body that draws it on its last line (or the marked one), and the twin.
CASES = [
    ("`break`", "for i in range(n):\n  break", "for i in range(n):\n  pass"),
    ("builtin `min`", "x = min(1, 2)", "x = len([1, 2])"),
    ("comprehension", "x = [k for k in range(2)]", "x = [0, 1]"),
    ("chained comparison", "x = 0 < n < 9", "x = 0 < n and n < 9"),
    ("more than two operands", "x = n and n and n", "x = (n and n) and n"),
    ("two compile-time values", "x = FLAG and FLAG", "x = FLAG and n"),
    ("`not` on", "x = not FLAG", "x = not n"),
    ("`return` inside", "if n > 0:\n  return", "if FLAG:\n  return"),
    ("`return` inside", "for i in range(n):\n  return", "for i in asc.static_range(2):\n  return"),
    ("changing `s`", "s = 0\nfor i in range(n): s += i", "s = asc.number(0, asc.int32)\nfor i in range(n): s += i"),
    ("changing `s`", "s = 0\nif n > 0: s = 1", "s = 0\nif FLAG: s = 1"),
    ("reading `t`", "if n > 0: t = n  #\nx = t", "if n > 0: t = n\nt = 1\nx = t"),
    ("reading `i`", "for i in range(n): pass  #\nx = i", "for i in range(n): pass\nfor i in range(n): x = i"),
    ("`while` condition", "while n > 0: n -= 1", "while n < 0: pass"),
    ("anything but range", "for k in list((1, 2)): pass", "for k in asc.static_range(2): pass"),
    ("run-time bound", "for k in asc.static_range(n): pass", "for k in asc.range(n): pass"),
    ("** on", "x = n ** 2", "x = 3 ** 2"),
    ("~ on", "x = ~n", "x = ~3"),
    ("% on", "x = f % 2", "x = n % 2"),
    ("unsigned", "x = n.cast(asc.uint32) + 1", "x = n + n.cast(asc.uint32)"),
    ("widths differ", "x = n.cast(asc.float16)", "x = n.cast(asc.float32).cast(asc.float16)"),
    ("does not fit int32", "x = n << 1 | 1 << 40", "x = n << 1 | 1 << 30"),
    ("loses its fraction", "x = n * 0.5", "x = f * 0.5"),
    ("int() of", "x = int(f)", "x = int(1.5)"),
    ("`assert`", "assert n > 0", "assert FLAG"),
    ("not a number", "x = asc.half if n else asc.float32", "x = 2 if n else 4"),
    ("asc.bfloat16", "x = asc.bfloat16", "x = asc.float16"),
    ("nested function", "def g(): pass", "pass"),
]
CALLS = [
    ("first call's `by`", "scaled(n, 2)\nscaled(n, 3)", "scaled(n, 2)\nscaled(f, 2)"),
    ("a run-time number for `by`", "scaled(n, n)", "scaled(n, 2)"),
    ("always true", "plain_max(n, 2)", "plain_max(1, 2)"),
    ("type list for `x`", "scaled([1], 2)", "scaled(1, 2)"),
]


def notes_of(device, path, body):
    path.write_text(HEADER + textwrap.indent(body, "    ") + "\n")
    known = len(device.findings)
    runpy.run_path(str(path))["kernel"][3](3, 1.5)
    return list(device.findings)[known:]


@pytest.mark.parametrize(("words", "body", "twin"), CASES)
def test_note_and_twin(device, tmp_path, words, body, twin):
    assert notes_of(device, tmp_path / "twin.py", twin) == []
    [note] = notes_of(device, tmp_path / "body.py", body)
    assert (note.kind, note.severity, note.count) == ("not-pyasc", "note", 1)
    assert words in note.message
    lines = body.splitlines()
    assert note.sites[0].text == next((line for line in lines if line.endswith("#")), lines[-1]).strip()


@pytest.mark.parametrize(("words", "body", "twin"), CALLS)
def test_note_about_a_call_and_twin(device, tmp_path, words, body, twin):
    assert notes_of(device, tmp_path / "twin.py", twin) == []
    assert words in notes_of(device, tmp_path / "body.py", body)[0].message


def test_code_that_does_not_run_draws_no_note(device, tmp_path):
    assert notes_of(device, tmp_path / "dead.py", "if FLAG == False:\n  print(n)") == []
