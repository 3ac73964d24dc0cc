"""On random programs that poll, loop over reads, mix atomics and use streams, the findings are the oracle's."""

import itertools
from collections import Counter

import pytest
from shared_programs import ATOMICS, FLAG_WORDS, FLAGS, line_of, random_jobs, run

import oracle
from oracle import Step
from programs import byte_range
from support import findings


def words(op):
    """The words that an operation touches, and those that it can overwrite. Flags lie after the data."""
    at, size = (0, FLAGS * FLAG_WORDS) if op.how == "wide" else (op.at, op.size)
    at += 1024 * (op.kind in ("signal", "poll"))
    if op.kind in ("read", "poll"):
        return byte_range(at, size), 0
    return byte_range(at, size), byte_range(at - at % 16, 16) if op.how == "cached" else byte_range(at, size)


def collide(a, b):
    (touches_a, spoils_a), (touches_b, spoils_b) = words(a), words(b)
    if a.how == b.how and a.how in ATOMICS:
        return False
    return bool(spoils_a & spoils_b or ((spoils_a or spoils_b) and touches_a & touches_b))


def steps_of(op):
    if op.kind == "barrier":
        return [Step("barrier", op.how)]
    if op.kind == "meet":
        return [Step("barrier", "ALL"), Step("send", "MTE3"), Step("receive", "S")]
    if op.kind == "idle":
        return [Step("work", "V"), Step("set", "V"), Step("wait", "S")]
    if op.how in ("bypass", "cached"):
        once = [Step("work", "S")]
    elif op.kind in ("write", "signal"):
        once = [Step("work", "MTE3")]
    else:
        through = [Step("wait", "V"), Step("work", "V"), Step("set", "V")] * (op.how == "summed")
        once = [Step("work", "MTE2"), Step("set", "MTE2"), *through, Step("wait", "S")]
    return once + [Step("receive", "S")] * (op.kind == "poll")


def races_within(blocks):
    """The pairs of (block, index) that race in one launch. A poll is a wait for the very stores that it needs."""
    first, steps = {}, [[] for _ in blocks]
    for b, ops in enumerate(blocks):
        for i, op in enumerate(ops):
            first[b, i] = b, len(steps[b])
            steps[b] += steps_of(op)
    meetings = [[first[b, i][1] for i, op in enumerate(ops) if op.kind == "meet"] for b, ops in enumerate(blocks)]
    for (b, i), (_, start) in first.items():
        op = blocks[b][i]
        for at, step in enumerate(steps_of(op), start):
            if step.kind == "wait":
                steps[b][at] = step._replace(link=((b, at - 1),))
            elif step.kind == "receive" and op.kind == "poll":
                steps[b][at] = step._replace(link=tuple(first[signal] for signal in op.signals))
            elif step.kind == "receive":
                turn = meetings[b].index(start)
                steps[b][at] = step._replace(link=tuple((c, starts[turn] + 1) for c, starts in enumerate(meetings)))
    bit, earlier = oracle.ancestors(steps)

    def precedes(p, q):
        return bool(bit[("done", *first[p])] & earlier[("start", *first[q])])

    def is_access(place):
        """A poll whose signals all come before it anyway never has to wait, and can be taken for a plain read."""
        op = blocks[place[0]][place[1]]
        return all(precedes(s, place) for s in op.signals) and op.kind in ("read", "write", "signal", "poll")

    return {
        (p, q)
        for p, q in itertools.combinations(filter(is_access, first), 2)
        if collide(blocks[p[0]][p[1]], blocks[q[0]][q[1]]) and not (precedes(p, q) or precedes(q, p))
    }


def races_between(jobs):
    """The pairs of (job, block, index) that race between streams."""
    before = []
    for number, job in enumerate(jobs):
        direct = {*job.awaits, *(other for other in range(number) if jobs[other].stream == job.stream)}
        before.append(direct.union(*(before[other] for other in direct)))
    accesses = [
        ((j, b, i), op)
        for j, job in enumerate(jobs)
        for b, ops in enumerate(job.blocks)
        for i, op in enumerate(ops)
        if op.kind in ("read", "write")
    ]
    return {
        (p, q)
        for (p, a), (q, b) in itertools.combinations(accesses, 2)
        if p[0] != q[0] and p[0] not in before[q[0]] and collide(a, b)
    }


def compare(jobs):
    """Holds the findings to the oracle's races, and says what the program had."""
    within = {((j, *p), (j, *q)) for j, job in enumerate(jobs) for p, q in races_within(job.blocks)}
    between = races_between(jobs)
    places = {
        line_of(j, b, i): (j, b, i)
        for j, job in enumerate(jobs)
        for b, ops in enumerate(job.blocks)
        for i in range(len(ops))
    }
    found = findings(run(jobs))
    assert {finding.kind for finding in found} <= {"race", "cross-core-race", "stream-race", "cache-line"}
    reported = {tuple(sorted(places[site.line] for site in finding.sites[:2])) for finding in found}
    assert reported <= within | between, "a false race"

    def op(place):
        return jobs[place[0]].blocks[place[1]][place[2]]

    # An access is reported with its latest rival only, and two launches are reported once.
    def rivals(place):
        return [a if b == place else b for a, b in reported if place in (a, b) and a[0] == b[0]]

    # A long loop is shown the store that it races with, and so further races may come out only once that is mended.
    # Such a program is compared in full again with shorter loops.
    unsure = {p[0] for pair in reported & within for p in pair if op(p).kind == "read" and op(p).count > 13}
    for p, q in within:
        if p[0] not in unsure and "poll" not in (op(p).kind, op(q).kind):
            assert any((r[1] == a[1]) == (p[1] == q[1]) for a in (p, q) for r in rivals(a)), f"missed {p} with {q}"
    launches = {frozenset((p[0], q[0])) for p, q in reported}
    for p, q in between:
        assert any(
            frozenset((a, later)) in launches
            for a, b in ((p[0], q[0]), (q[0], p[0]))
            for later in range(b, len(jobs))
            if jobs[later].stream == jobs[b].stream
        ), f"missed {p} with {q}"

    if unsure:
        shortened = [[[one._replace(count=min(one.count, 12)) for one in ops] for ops in job.blocks] for job in jobs]
        compare([job._replace(blocks=blocks) for job, blocks in zip(jobs, shortened, strict=True)])
    pairs = [(op(p), op(q)) for p, q in within | between]
    had = {
        "races": within,
        "stream races": between,
        "clean": not pairs,
        "a poll taken for a read": any(op(p).kind == "poll" for pair in reported for p in pair),
        "clean polling": not pairs and any(op(place).kind == "poll" for place in places.values()),
        "looped reads": any(one.kind == "read" and one.count > 1 for pair in pairs for one in pair),
        "mixed atomics": any(a.how in ATOMICS and b.how in ATOMICS for a, b in pairs),
        "shared lines": any(not words(a)[0] & words(b)[0] for a, b in pairs),
    }
    return [name for name, there in had.items() if there]


@pytest.mark.parametrize("streams", [1, 3])
def test_findings_equal_the_oracles(streams):
    had = Counter(name for seed in range(150) for name in compare(random_jobs(seed, streams)))
    assert min(had[name] for name in ("races", "clean polling", "looped reads", "mixed atomics", "shared lines")) >= 3
    assert had["stream races"] > 30 or streams == 1
