"""On random programs, the order rebuilt from a trace is that of the brute-force oracle."""

import itertools
from collections import Counter

import pytest
from checks.test_race_oracle import as_steps

import oracle
import programs
from ascemu.tools.testing import is_before, select


@pytest.mark.parametrize(
    ("auto_sync", "options"),
    [
        (False, {"max_blocks": 1}),
        (True, {"max_blocks": 1, "scalars": False}),
        (False, {"max_blocks": 3, "meetings": 2, "early_waits": False, "length": 4}),
    ],
)
def test_is_before_agrees_with_the_oracle(auto_sync, options):
    answers = Counter()
    for seed in range(25):
        blocks = programs.random_programs(seed, **options)
        steps, origin = as_steps(blocks, auto_sync)
        known = oracle.ancestors(steps)
        if known is None:
            continue
        bit, earlier = known
        launch, _ = programs.run(blocks, auto_sync=auto_sync)
        work = {p: select(launch, line=line) for p, line in origin.items() if steps[p[0]][p[1]].kind == "work"}
        for p, q in itertools.permutations(work, 2):
            a, b = steps[p[0]][p[1]], steps[q[0]][q[1]]
            in_turn = p[0] == q[0] and p < q and a.pipe == b.pipe and (a.pipe == "S" or b.ordered)
            expected = in_turn or bool(bit[("done", *p)] & earlier[("start", *q)])
            assert is_before(work[p], work[q]) == expected, (seed, p, q)
            answers[expected, p[0] == q[0]] += 1
    assert min(answers.values()) > 20 and len(answers) == (4 if "meetings" in options else 2)
