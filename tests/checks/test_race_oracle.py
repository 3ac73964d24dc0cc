"""On random programs, the race findings are those of the brute-force oracle."""

import random
from collections import Counter, defaultdict

import pytest

import oracle
import programs
from support import findings, kinds


def as_steps(blocks, auto_sync):
    """The oracle's form of some programs, and where each of their operations went."""
    meetings = [[i + 2 * n for n, i in enumerate(i for i, op in enumerate(ops) if op.kind == "meet")] for ops in blocks]
    result, origin = [], {}
    for b, ops in enumerate(blocks):
        places = [i + 2 * sum(op.kind == "meet" for op in ops[:i]) for i in range(len(ops))]
        sets = defaultdict(list)
        for place, op in zip(places, ops, strict=True):
            if op.kind == "set":
                sets[op.args].append((b, place))
        steps, met = [], 0
        for index, op in enumerate(ops):
            origin[b, len(steps)] = programs.line_of(b, index)
            if op.kind == "meet":
                sends = tuple((other, places[met] + 1) for other, places in enumerate(meetings))
                steps += [
                    oracle.Step("barrier", "ALL"),
                    oracle.Step("send", "MTE3"),
                    oracle.Step("receive", "S", sends),
                ]
                met += 1
            elif op.kind == "barrier":
                steps.append(oracle.Step("barrier", op.args[0]))
            elif op.kind in ("set", "wait"):
                steps.append(oracle.Step(op.kind, op.pipe, (sets[op.args].pop(0),) if op.kind == "wait" else ()))
            else:
                steps.append(oracle.Step("work", op.pipe, (), *programs.touched(op), auto_sync and op.pipe == "V"))
        result.append(steps)
    return result, origin


def compare(blocks, auto_sync):
    steps, origin = as_steps(blocks, auto_sync)
    expected = oracle.races(steps)
    result, _ = programs.run(blocks, auto_sync=auto_sync)
    assert ("deadlock" in kinds(result)) == (expected is None)
    if expected is None:
        return "hangs"
    expected = {frozenset(origin[place] for place in pair) for pair in expected}
    reported = {frozenset(s.line for s in f.sites) for f in findings(result) if f.kind in ("race", "cross-core-race")}
    assert reported <= expected, "a false race"
    # An access is reported with its latest rival on each pipe only. So each race must have one of its two accesses
    # in a finding, paired with the other or with a later access of the other's pipe (or of any other block).
    pipe = {programs.line_of(b, i): (b, op.pipe) for b, ops in enumerate(blocks) for i, op in enumerate(ops)}

    def stands_for(found, access, rival):
        if access not in found:
            return False
        (other,) = found - {access}
        if pipe[access][0] != pipe[rival][0]:
            return pipe[other][0] != pipe[access][0]
        return pipe[other] == pipe[rival] and other >= rival

    for a, b in expected:
        assert any(stands_for(found, a, b) or stands_for(found, b, a) for found in reported), f"missed {a} with {b}"
    return "races" if expected else "clean"


@pytest.mark.parametrize(
    ("auto_sync", "options"),
    [
        (False, {"max_blocks": 1}),
        (True, {"max_blocks": 1, "scalars": False}),
        (False, {"max_blocks": 3}),
        (False, {"max_blocks": 3, "meetings": 2, "early_waits": False}),
    ],
)
def test_findings_equal_the_oracles(auto_sync, options):
    outcomes = Counter(compare(programs.random_programs(seed, **options), auto_sync) for seed in range(250))
    assert outcomes["races"] > 30 and outcomes["clean"] > 15


def test_automatic_sync_leaves_no_race_with_the_scalar_unit():
    with_scalar = Counter()
    for seed in range(100):
        blocks = programs.random_programs(seed, max_blocks=1, early_waits=False)
        for auto_sync in (True, False):
            result, _ = programs.run(blocks, auto_sync=auto_sync)
            races = [f for f in findings(result) if f.kind == "race"]
            with_scalar[auto_sync] += sum(access.pipe == "S" for f in races for access in f.accesses)
    assert with_scalar[True] == 0 < with_scalar[False]


def garbage_reaches(ops):
    """The operations at which a byte that nothing wrote reaches GM or a scalar, by a byte-by-byte model."""
    written, lines = [False] * 4096, set()
    for index, (kind, args) in enumerate(ops):
        reads, writes = programs.touched(ops[index]) if kind in programs.PIPES else ({}, {})
        if kind == "add":
            lanes = [all(written[a + 4 * lane + k] for a in args[1:3] for k in range(4)) for lane in range(args[3])]
            written[args[0] : args[0] + 4 * args[3]] = [lane for lane in lanes for _ in range(4)]
        elif kind in ("load", "put"):
            written = [was or bool(writes["UB"] >> byte & 1) for byte, was in enumerate(written)]
            if kind == "load":  # The rest of each row's last block is filler.
                rows, length, gap = args[2:5]
                padded = -(-length // 32) * 32
                for start in range(args[0], args[0] + rows * (padded + 32 * gap), padded + 32 * gap):
                    written[start + length : start + padded] = [False] * (padded - length)
        elif any(not was and reads.get("UB", 0) >> byte & 1 for byte, was in enumerate(written)):
            lines.add(programs.line_of(0, index))
    return lines


def test_unwritten_bytes_are_followed_exactly():
    dirty = clean = 0
    for seed in range(60):
        (ops,) = programs.random_programs(seed, max_blocks=1, early_waits=False, length=30)
        ops = [op for op in ops if op.kind in programs.PIPES]
        expected = garbage_reaches(ops)
        result, _ = programs.run([ops])
        found = [f for f in findings(result) if f.kind == "uninitialized"]
        # The model does not follow garbage out to GM and back; test_stored_garbage.py does.
        direct = {f.sites[0].line for f in found if "had stored garbage" not in f.message}
        assert direct <= expected <= {f.sites[0].line for f in found}
        dirty += len(expected)
        clean += sum(op.kind in ("store", "get") for op in ops) - len(expected)
    assert dirty > 100 and clean > 80


def test_tiles_of_one_matrix_race_exactly_when_they_overlap():
    outcomes = Counter()
    for seed in range(150):
        rng = random.Random(seed)
        tiles = [(rng.randrange(2, 5), 4 * rng.randrange(1, 9)) for _ in range(3)]
        stores = [
            programs.Op("store", (0, 4 * rng.randrange(96), rows, width, 0, 128 - width)) for rows, width in tiles
        ]
        outcomes[compare([[store] for store in stores], auto_sync=True)] += 1
    assert outcomes["races"] > 30 and outcomes["clean"] > 30
