"""The README's test runs, its finding is what the example prints, and links between the docs lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text()


def test_the_test(device):
    scope = {}
    exec(re.search(r"```python\n(.*?)```", README, re.S)[1], scope)
    scope["test_add"]()
    assert len(device.launches) == 1


def test_the_finding():
    command = [sys.executable, "-m", "ascemu.tools", "run", "-q", ROOT / "examples" / "missing_flag.py"]
    printed = subprocess.run(command, capture_output=True, text=True).stderr
    message, repair = re.search(r"```\n(error: .*?)\n  (repair: .*?)\n```", README, re.S).groups()
    assert message.replace("\n", " ") in printed and repair in printed


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
