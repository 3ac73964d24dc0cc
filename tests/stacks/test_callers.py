"""Findings with callers: kept apart, counted, named, muted, abridged, and repaired where it is safe."""

import re
import runpy
import textwrap

import numpy as np
import pytest

from ascemu import host
from ascemu.emulator.checks import repairs
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import ERROR, NOTE, Findings
from ascemu.emulator.diagnostics.sites import Frame
from ascemu.tools.views import summary
from support import findings, kinds

HEAD = """\
import ascemu.lang as asc
E = asc.HardEvent
def fence(event):
    asc.set_flag(event, 0)
    asc.wait_flag(event, 0)
def fill(t):
    asc.duplicate(t, 1.0, 8)  # filling
def store(g, t):
    asc.data_copy(g, t, 8)  # storing
def take(at):
    return asc.LocalTensor(asc.float32, asc.TPosition.VECIN, at * 32, 8)
@asc.jit
def kernel(z):
    g = asc.GlobalTensor()
    g.set_global_buffer(z)
    ping = take(0)
    pong = take(1)
"""
SHARED = """
    fill(ping)
    fence(E.V_MTE3)
    store(g, ping)  # safe
    fill(pong)  # first
    store(g[8:], pong)  # second
"""
LOOP = """
    for i in range(3):
        fill(ping)  # second
        fence(E.V_MTE3)
        store(g[8 * i :], ping)  # first
"""
INTO_A_LOOP = """
    fill(ping)  # first
    for i in range(3):
        store(g[8 * i :], ping)  # second
"""
SOMETIMES = """
    for i in range(3):
        fill(take(i))  # first
        if i == 1:
            continue
        store(g[8 * i :], take(i))  # second
"""
ONE_PIPE = """
    store(ping, g)  # first
    store(ping, g[8:])  # second
"""


class Program:
    def __init__(self, folder):
        self.path = folder / "k.py"

    def write(self, body, head=HEAD):
        self.lines = (head + body.lstrip("\n")).splitlines()
        return self

    def line(self, mark):
        return next(number for number, text in enumerate(self.lines, 1) if text.endswith(f"# {mark}"))

    def run(self, blocks=1, **options):
        self.path = self.path.with_stem(self.path.stem + "k")  # Python keeps the source that it has read
        self.path.write_text("\n".join(self.lines) + "\n")
        with host.Device(**{"collect": True} | options) as device:
            runpy.run_path(str(self.path))["kernel"][blocks](np.zeros(1024, np.float32))
        return device

    def insert(self, beside, at, *statements):
        indentation = re.match(" *", self.lines[beside - 1])[0]
        self.lines[at:at] = [indentation + statement for statement in statements]

    def follow(self, repair):
        numbers = [int(number) for number in re.findall(r"\.py:(\d+)", repair)]
        name = re.search(r"<(\w+)>", repair)[1]
        pair = f"asc.set_flag(E.{name}, 1)", f"asc.wait_flag(E.{name}, 1)"
        if "PipeBarrier" in repair:
            self.insert(numbers[-1], numbers[-1] - 1, f"asc.pipe_barrier(asc.PipeID.{name})")
        elif "both just before" in repair:
            self.insert(numbers[0], numbers[0] - 1, *pair)
        else:
            self.insert(numbers[1], numbers[1] - 1, pair[1])
            self.insert(numbers[0], numbers[0], pair[0])


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path)


def races(device):
    return [finding for finding in findings(device) if finding.kind == "race"]


def test_a_race_in_shared_helpers_names_the_faulty_callers(program):
    (race,) = races(program.write(SHARED).run())
    first, second, name = program.line("first"), program.line("second"), program.path.name
    assert race.as_dict()["sites"] == [
        {"file": str(program.path), "line": program.line(mark), "callers": [caller]}
        for mark, line in (("filling", first), ("storing", second))
        for caller in [{"file": str(program.path), "line": line, "function": "kernel"}]
    ]
    assert [(access.tensor, access.iteration) for access in race.accesses] == [("pong", 0)] * 2
    assert f"(iteration 0) from {name}:{second}" in race.message
    assert f"    called from {program.path}:{second} in kernel: store(g[8:], pong)" in str(race)
    assert race.repair == f"SetFlag<V_MTE3> after {name}:{first}, and WaitFlag<V_MTE3> before {name}:{second}"


@pytest.mark.parametrize("body", [SHARED, LOOP, INTO_A_LOOP, SOMETIMES, ONE_PIPE], ids=range(5))
def test_a_repair_can_be_followed_as_written(program, body):
    (race,) = races(program.write(body).run())
    program.follow(race.repair)
    assert kinds(program.run()) == []


def test_a_barrier_between_cores_is_placed_in_the_kernel(program):
    body = """
    fill(ping)
    fence(E.V_MTE3)
    store(g[8 * asc.get_block_idx() :], ping)  # first
    store(pong, g[8 - 8 * asc.get_block_idx() :])  # second
    """
    (race,) = [f for f in findings(program.write(body).run(2)) if f.kind == "cross-core-race"]
    assert [int(n) for n in re.findall(r"\.py:(\d+)", race.repair)] == [program.line("first"), program.line("second")]


def test_faults_from_different_callers_stay_apart_and_count_their_own_loops(program):
    body = """
    for i in range(4):
        fill(take(i))
        if i < 2:
            fence(E.V_MTE3)
        store(g[8 * i :], take(i))  # first
        fill(take(4 + i))
        if i < 3:
            fence(E.V_MTE3)
        store(g[32 + 8 * i :], take(4 + i))  # second
    """
    found = [(f.sites[1].callers[0].line, f.accesses[1].iteration, f.count) for f in races(program.write(body).run())]
    assert found == [(program.line("first"), 2, 2), (program.line("second"), 3, 1)]


TWICE = "    fill(ping)\n    store(g, ping)  # first\n    fill(pong)\n    store(g[8:], pong)  # second\n"


@pytest.mark.parametrize(("mark", "left"), [("first", ["second"]), ("second", ["first"]), ("storing", [])])
@pytest.mark.parametrize("by_comment", [True, False])
def test_any_frame_mutes_what_passes_through_it(program, mark, left, by_comment):
    at = program.write(TWICE).line(mark)
    if by_comment:
        program.lines[at - 1] += " # ascemu: ignore[race]"
    device = program.run(suppress=[] if by_comment else [f"race@kk.py:{at}"])
    assert [race.sites[1].callers[0].line for race in races(device)] == list(map(program.line, left))


def test_many_callers_are_all_kept_and_a_few_are_printed(program):
    body = "".join(f"    fill(take({i}))\n    store(g[{8 * i}:], take({i}))\n" for i in range(60))
    program.write(body + "    asc.data_copy(g[512:], take(99), 8)\n")
    with pytest.raises(host.FindingsError) as caught:
        program.run(collect=False)
    found = caught.value.findings
    assert sum(finding.kind == "race" for finding in found) == 60
    for text in (str(caught.value), "\n".join(summary.finding_lines(found))):
        assert text.count("error: race") == 3 and "and 57 more like it, through kk.py:24, kk.py:25" in text
        assert "error: uninitialized" in text and len(text.splitlines()) < 40
    assert "\n".join(summary.finding_lines(found, everything=True)).count("error: race") == 60


@pytest.mark.parametrize(("kind", "severity", "counts"), [("approximation", NOTE, [2]), ("race", ERROR, [1, 1])])
def test_a_note_is_made_once_for_all_callers(kind, severity, counts):
    found = Findings(["k.cpp:12"])
    for line in (10, 11, 12):
        found.report(kind, severity, [sites.site_of_stack([Frame("k.cpp", 3, "f"), Frame("k.cpp", line, "k")])], "")
    assert [finding.count for finding in found.reported] == counts and len(found.suppressed) == 1


def test_a_race_within_a_library_is_repaired_outside_it_once_it_is_seen_to_have_returned():
    def site(*lines):
        frames = [Frame("lib.h" if line > 100 else "k.cpp", line, "f", line > 100) for line in lines]
        return sites.location(sites.site_of_stack(frames))

    store, fill, pipes = site(120, 7), site(110, 7), ("MTE3", "V")
    inside = repairs.ordering(store, fill, pipes, [site(130, 7)])
    assert "just before lib.h:110" in inside and "the call at k.cpp:7" in inside
    assert "lib.h" not in (outside := repairs.ordering(store, fill, pipes, [site(8)])) and "k.cpp:7" in outside


@pytest.mark.parametrize(
    ("helper", "name"),
    [
        ("return queue.alloc()", "x_local"),
        ("made = queue.alloc()\nuse(made)\nreturn made", "x_local"),
        ("made = queue.alloc()\nreturn other", "made"),
        ("use(queue.alloc())", None),
        ("auto a = one.Get<T>(), b = two.Get<T>();", None),
        ("LocalTensor<T> a(VECIN, 0, 8), b(VECIN, 32, 8);", None),
        ("made = queue.alloc(half, count=8)  # or, size=16", "made"),
        ("made = LocalTensor(half, address=0,", "made"),
        ("auto made = queue.Alloc<T>();  // one\nreturn made;", "x_local"),
    ],
)
def test_a_tensor_takes_the_callers_name_only_if_it_is_returned(tmp_path, helper, name):
    path = tmp_path / "k.py"
    path.write_text(
        f"x_local = take()\ndef take():\n{textwrap.indent(helper, '    ')}\ndef later():\n    return made\n"
    )
    assert sites.assigned_name(sites.site_of_stack([Frame(str(path), 3, "take"), Frame(str(path), 1, "k")])) == name


@pytest.mark.parametrize(
    ("encoding", "ending"), [("gbk", "\n"), ("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("gbk", "\r\n")]
)
@pytest.mark.parametrize("comment", ["ascemu: ignore[race]", "ascemu: ignore[leak]"])
def test_source_text_in_any_encoding(tmp_path, encoding, ending, comment):
    path = tmp_path / "k.cpp"
    path.write_bytes(f"int a;{ending}// 中文注释\f{ending}Adds(a);  // {comment} 加{ending}".encode(encoding))
    found = Findings()
    found.report("race", ERROR, [sites.site_of(str(path), line) for line in (1, 3)], "")
    (finding,) = found.suppressed if "race" in comment else found.reported
    assert finding.sites[0].text == "int a;" and finding.sites[1].text.startswith("Adds(a);")


def test_source_text_follows_an_edit(tmp_path):
    path = tmp_path / "k.cpp"
    for text in ("before", "and after"):
        path.write_text(text)
        assert sites.location(sites.site_of(str(path), 1)).text == text
