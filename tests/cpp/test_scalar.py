"""Scalar accesses from C++: through pointers as through tensors, and the same whoever counts a long run."""

import os
import struct

import numpy as np
import pytest

from ascemu import cpp, host
from ascemu.cpp.programs.program import Program
from ascemu.cpp.source.operations import count
from ascemu.emulator.checks import loops
from ascemu.emulator.scalar import runs as scalar_runs
from support import findings, kinds


@pytest.fixture(scope="module")
def file(source):
    return source("scalar.cpp")


@pytest.fixture(scope="module")
def module(file):
    with file.load(patience_seconds=1) as loaded:
        yield loaded


def lines(device):
    return sorted({(finding.kind, finding.sites[0].line) for finding in findings(device)})


def timeline(launch):
    fields = ["site", "start", "end"]
    return [(b.column("name").tolist(), b.column("accesses").tolist(), b.rows[fields].tolist()) for b in launch.trace]


def scripted(module, seed):
    """What a random program comes to: its values, its findings in full, and its launch."""
    random = np.random.default_rng(seed)
    steps = [(2, 7, 0, 0), (3, 0, 0, 0)] * (seed % 4 > 0)
    while len(steps) < 12:
        kind, stride = random.integers(15), random.choice([0, 1, 1, 1, 3, 16, 17])
        steps.append((kind, random.integers(2048), random.choice([3, 40, 200, 700]), stride))
    blocks, apart = [(1, 0), (2, 8192), (2, 1000)][seed % 3]
    with host.Device(collect=True) as device:
        x, sums = random.integers(-99, 99, 16384, np.int32), np.zeros(32, np.int32)
        y = device.empty(16384, np.int32) if seed % 5 == 0 else device.to_device(x[::-1].copy())
        script = np.array(steps, np.int32).tobytes()
        launch = module.Script[blocks](x, y, sums, apart, script, auto_sync=seed % 2 == 0)
        return [y.allocation.bytes.tobytes(), sums.tolist()], findings(device), launch


@pytest.mark.parametrize("seed", range(int(os.environ.get("ASCEMU_TEST_PROGRAMS", 9))))
def test_a_random_program_is_the_same_with_the_short_cut_off(module, monkeypatch, seed):
    values, found, launch = scripted(module, seed)
    monkeypatch.setattr(Program, "takes_runs", False)
    slow_values, slow_found, slow = scripted(module, seed)
    assert values == slow_values
    assert list(map(str, found)) == list(map(str, slow_found))
    assert timeline(launch) == timeline(slow)

    # With no runs at all, blocks take turns more often, which shows where they race.
    monkeypatch.setattr(scalar_runs, "FIRST_ACCESSES", 1 << 62)
    whole_values, whole_found, whole = scripted(module, seed)
    races = [any(f.kind in ("cache-line", "cross-core-race") for f in each) for each in (found, whole_found)]
    assert races[0] == races[1]
    if not races[0]:
        assert (values, launch.cycles) == (whole_values, whole.cycles)
        assert {f.kind for f in found} == {f.kind for f in whole_found}


def test_each_path_of_calls_to_one_load_is_counted_apart(module, device, monkeypatch):
    out, slow_out = np.zeros(1, np.int32), np.zeros(1, np.int32)
    launch = module.Paths[1](out)
    monkeypatch.setattr(Program, "takes_runs", False)
    slow = module.Paths[1](slow_out)
    assert (out[0], launch.cycles) == (slow_out[0], slow.cycles)
    rows = [block.column("accesses").tolist() for each in (launch, slow) for block in each.trace]
    assert rows[0] == rows[1]
    assert max(rows[0]) > 100


def test_a_long_run_is_a_few_rows_and_its_time_is_every_accesss(module, file, device):
    a, b = np.random.default_rng(0).integers(0, 9, (2, 112, 112)).astype(np.float32)
    c = np.zeros_like(a)
    launch = module.Product[1](a, b, c, 112)
    np.testing.assert_array_equal(c, a @ b)
    (block,) = launch.trace
    assert kinds(device) == []
    assert block.column("accesses").sum() >= 2 * 112**3 + 112**2 > 3000 * len(block)
    assert launch.cycles > 2 * 112**3 * device.chip.scalar_hit_cycles


def test_a_long_loop_that_ends_is_not_stopped_and_an_endless_one_is(module, device):
    out = np.zeros(1, np.uint32)
    module.Churn[1](out, 12_000_000)
    assert (out[0], kinds(device)) == (12_000_000, [])
    module.Churn[1](out, -1)
    assert kinds(device) == ["deadlock"]


@pytest.mark.parametrize("mark", [None, "gm", "ub", "reference"])
def test_a_pointer_that_leaves_its_tensor(module, file, device, mark):
    x = np.zeros(64, np.int32)
    module.Overrun[1](x, *(64 + (mark == each) for each in ("gm", "ub", "reference")))
    assert x.tolist() == list(range(64))
    assert lines(device) == ([("out-of-bounds", file.line(mark))] if mark else [])


@pytest.mark.parametrize("written", [255, 256])
def test_a_pointer_hides_no_unwritten_byte(module, file, device, written):
    module.Unwritten[1](np.zeros(1, np.int32), written)
    assert lines(device) == [("uninitialized", file.line("unwritten"))] * (written < 256)


@pytest.mark.parametrize(("waits", "auto_sync"), [(False, False), (True, False), (False, True)])
def test_a_pointers_load_races_with_a_copy(module, file, device, waits, auto_sync):
    x = np.arange(65, dtype=np.int32)
    module.Early[1](x, waits, auto_sync=auto_sync)
    assert x[64] == 5
    expected = [] if waits or auto_sync else [[file.line("copy"), file.line("early")]]
    assert [[site.line for site in race.sites] for race in findings(device)] == expected


@pytest.mark.parametrize("flushes", [False, True])
def test_a_pointers_store_stays_in_the_cache(module, file, device, flushes):
    out = np.zeros(1, np.int32)
    module.Handed[2](np.full(1, 7, np.int32), out, flushes)
    assert out[0] == (42 if flushes else 7)
    assert lines(device) == ([] if flushes else [("cache-line", file.line("kept"))])


@pytest.mark.parametrize("signals", [True, False])
def test_a_spin_on_a_pointer(module, device, monkeypatch, signals):
    monkeypatch.setattr(loops, "FUTILE_READS", 2000)
    y = np.zeros(64, np.int32)
    module.Spin[2](y, signals)
    assert (y[32], kinds(device)) == ((7, []) if signals else (0, ["deadlock"]))


@pytest.mark.parametrize(("count", "room"), [(9, 10), (10, 9), (199, 200), (200, 199)])
def test_a_word_that_crosses_the_end_keeps_its_bytes_inside(module, file, device, count, room):
    x, y = np.arange(1, count + 1, dtype=np.int32), np.zeros(room, np.int32)
    module.Words[1](x, y, (count + 1) // 2)
    assert y.tolist() == [*x.tolist(), -1][:room]
    assert ("out-of-bounds", file.line("wide-load" if count < room else "wide-store")) in lines(device)


def test_structs_are_copied_through_the_cache(module, device):
    pairs, wides = np.arange(6, dtype=np.int32), np.arange(10)
    module.Structs[1](pairs, wides)
    assert (pairs.tolist(), wides.tolist()) == ([5, 1, 5, 1, 4, 11], [0, 1, 2, 3, 6] * 2)
    assert kinds(device) == []


@pytest.mark.parametrize("fields", [1, 2])
def test_reading_the_tiling_is_checked_and_takes_time(module, file, device, fields):
    out = np.zeros(1, np.int32)
    launch = module.Tiled[1](out, struct.pack("ii", 3, 4)[: 4 * fields])
    assert lines(device) == [("out-of-bounds", file.line("tiling"))] * (fields == 1)
    assert launch.cycles >= 2 * device.chip.scalar_miss_cycles


@pytest.mark.parametrize("shared", [601, 600])
def test_a_run_with_gaps_keeps_every_range(module, file, device, shared):
    x, y = np.arange(16 * 4000, dtype=np.int32), np.zeros(16 * 4000, np.int32)
    module.Strided[2](x, y, 4000, shared)
    if shared % 2:
        assert (y[::16].tolist(), kinds(device)) == ((x[::16] + 1).tolist(), [])
        (gaps,) = [found for found in device.findings if found.kind == "unwritten-output"]
        assert f"writes {4 * 4001} of" in gaps.message
    else:
        assert lines(device) == [("cache-line", file.line("strided"))]


def test_a_pointers_finding_has_its_address_and_the_names_of_inlined_callers(module, device):
    module.Peeking[1](np.zeros(1, np.int32), 3)
    (found,) = findings(device)
    assert "garbage bytes at address 76 of UB, through table" in found.message
    assert [caller.function for caller in found.sites[0].callers] == ["Inlined", "Peeking"]


def test_an_access_before_a_tensor_is_not_put_down_to_its_size(module, device):
    module.Peeking[1](np.zeros(1, np.int32), -1)
    assert [f.repair for f in findings(device) if f.kind == "out-of-bounds"] == ["look for a negative index or offset"]


@pytest.mark.parametrize("kernel", ["Arithmetic", "InLambdas"])
def test_arithmetic_takes_cycles(module, device, kernel):
    short, long = (module[kernel][1](np.zeros(1, np.uint32), rounds).cycles for rounds in (100, 1100))
    assert long - short == 1000 * 6 * device.chip.scalar_operation_cycles


@pytest.mark.parametrize(
    ("text", "operations"),
    [
        ("x[i * n + k] += y;", 4),
        ("LocalTensor<float>& t = (__gm__ float*)p->q;", 0),
        ("Add(a, b, TILE * 2 / sizeof(T), -1);", 0),
        ("constexpr int n = a * b;", 0),
        ("m = a < b ? a : b;", 2),
    ],
)
def test_which_operators_count(text, operations):
    assert count(text) == operations


@pytest.mark.parametrize(("body", "noted"), [("try { *x += 1; } catch (...) {}", [1]), ("{ *x += 1; }", [])])
def test_a_function_whose_arithmetic_is_not_counted_says_so(tmp_path, device, body, noted):
    (tmp_path / "a.cpp").write_text(f"__global__ __vector__ void K(__gm__ int* x) {{ {body} }}")
    cpp.load(tmp_path / "a.cpp").K[1](np.zeros(1, np.int32))
    assert [f.sites[0].line for f in device.findings if f.kind == "not-modelled"] == noted
