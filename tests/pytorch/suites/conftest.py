"""These suites are run by ../test_pytorch.py."""

import contextlib
from pathlib import Path

import pytest


@pytest.fixture
def finds(ascemu_npu):
    """`with finds("race", "a", "b")`: the block draws only that kind, at the lines marked `# @a` and `# @b`."""

    @contextlib.contextmanager
    def finds(kind=None, *marks):
        before = {id(finding): finding.count for finding in ascemu_npu.findings}
        ascemu_npu.collect = True
        try:
            yield
            ascemu_npu.synchronize()
        finally:
            ascemu_npu.collect = False
        new = [finding for finding in ascemu_npu.findings if finding.count != before.get(id(finding))]
        new = [finding for finding in new if (finding.kind, finding.severity) != ("unwritten-output", "note")]
        assert {finding.kind for finding in new} == ({kind} if kind else set()), "\n".join(map(str, new))
        frames = [frame for finding in new for site in finding.sites for frame in site.frames]
        texts = [Path(frame.file).read_text().splitlines()[frame.line - 1] for frame in frames]
        assert all(any(text.endswith(f"@{mark}") for text in texts) for mark in marks), texts

    return finds
