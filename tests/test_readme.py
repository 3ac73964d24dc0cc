"""The README's test runs, its finding is what the example prints, and links between the docs lead somewhere."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text()
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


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


def without_code_blocks(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)


def anchors(page):
    """The anchors that GitHub gives the page's headings. A heading that recurs gets a number after its first time."""
    headings = re.findall(r"(?m)^#+ +(.*\S)", without_code_blocks(page))
    words = (re.sub(r"\]\(.*?\)|[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)
    return {f"{anchor}-{n}" if n else anchor for anchor, count in Counter(words).items() for n in range(count)}


def broken_links(page):
    prose = re.sub(r"`[^`]*`", "", without_code_blocks(page))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / (path or page.name)
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    assert list(broken_links(page)) == []


def test_a_link_to_a_missing_page_or_heading_is_noticed(tmp_path):
    (tmp_path / "other.md").write_text("# The `npu` device, again\n```sh\n# A comment\n```\n")
    good, bad = ["other.md#the-npu-device-again", "#here"], ["none.md", "other.md#a-comment", "other.md#here", "#there"]
    (page := tmp_path / "page.md").write_text("## Here\n" + " ".join(f"[`text`]({link})" for link in good + bad))
    assert list(broken_links(page)) == bad
