"""The report as text (test_page.py has it in a browser), the picture, and the notebook's view."""

import json
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu.tools.report import data
from support import launch, ub

EXAMPLES = Path(__file__).parents[2] / "examples"
HOSTILE = "</script><img src=x onerror=alert(1)>\"'&amp;<!--"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, value in attrs if (name, value) != ("href", "#")}

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def hostile(ascemu, script):
    """A racy run in which the file's name, the kernel's name and a source line are all markup."""
    text = f"""
        def body(block):
            local = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 64)
            asc.duplicate(local, 1.0, 64)  # {HOSTILE}
            local.get_value(0)
        host.Launch(host.current_device().default_stream, {HOSTILE!r}, body, 1)
    """
    program = script(text, "<img src=x onerror=alert(1)>.py")
    assert ascemu("run", "--auto-sync=off", "--report", "r.html", "--svg", "p.svg", program).returncode == 1


def test_users_text_stays_text_and_nothing_is_fetched(hostile):
    page = Page(Path("r.html").read_text("utf-8"))
    assert "img" not in page.tags and page.tags.count("script") == 2
    assert not page.attributes & {"src", "href", "onerror"} and f"0: {HOSTILE}" in page.texts
    picture = ElementTree.parse("p.svg").getroot()
    assert picture[0].text.startswith(HOSTILE) and not [node for node in picture.iter() if node.tag.endswith("img")]


def test_a_line_has_its_cycles_and_the_page_its_other_parts(ascemu, monkeypatch):
    monkeypatch.setattr(data, "MOST_ROWS", 100)
    ascemu("run", "--report", "r.html", "--json", "a.json", EXAMPLES / "tutorial" / "step3_fewer_barriers.py")
    (run,), texts = json.loads(Path("a.json").read_text())["launches"], Page(Path("r.html").read_text("utf-8")).texts
    at = next(n for n, text in enumerate(texts) if text.startswith("        asc.add("))
    assert texts[at - 3] == f"{run['pipes_us']['V'] * 1850:,.0f}"
    assert any(re.fullmatch(r"UB of aiv\d+: 49,152 of 196,608 bytes \(25%\)", text) for text in texts)
    assert "single-buffer" in texts
    assert f"{1 << 19:,}" in texts[texts.index("GM bytes") :]
    assert f"{run['instructions'] - 100} instructions are left out, to keep the page light." in texts


@pytest.mark.parametrize(("function", "is_explained"), [("Add::~Add", True), ("Add::Process", False)])
def test_a_line_that_is_charged_with_clean_up_says_so(ascemu, script, function, is_explained):
    text = f"""
        from ascemu.emulator.diagnostics import sites
        def body(block):
            block.barrier(7, sites.site_of_stack([sites.Frame(__file__, 1, {function!r})]))
        host.Launch(host.current_device().default_stream, "k", body, 1)
    """
    assert ascemu("run", "--report", "r.html", script(text)).returncode == 0
    texts = Page(Path("r.html").read_text("utf-8")).texts
    assert any(text.startswith("Charged to this line: clean-up") for text in texts) == is_explained


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("1 / 0", 1),
        ("host.Device(); 1 / 0", 1),
        ("copy[1](x, 5, 1)", 1),
        ("run(lambda: None)", 0),
        ("run(lambda: asc.wait_flag(asc.HardEvent.V_S, 0))", 1),
        ("run(lambda: asc.get_block_idx() and asc.sync_all())", 1),
        ("host.current_device().machine.trace_limit = 10; run(lambda: [asc.sync_all() for _ in range(3000)])", 0),
    ],
)
def test_every_file_is_written_when_the_trace_is_empty_or_cut_short(ascemu, script, text, status):
    run = "run = lambda body: host.Launch(host.current_device().default_stream, 'k', lambda block: body(), 2)\n"
    files = ["--report", "r.html", "--svg", "p.svg", "--profile", "p", "--trace", "t.json", "--json", "a.json"]
    assert ascemu("run", "--advice", *files, script(run + text)).returncode == status
    assert "h1" in Page(Path("r.html").read_text("utf-8")).tags and Path("p/OpBasicInfo.csv").is_file()
    assert ElementTree.parse("p.svg").getroot().tag.endswith("svg") and json.loads(Path("t.json").read_text())


def test_a_launch_shows_its_timeline_and_findings_in_a_notebook():
    def racy(x):
        asc.data_copy(ub(asc.float32, 64), x, 64)
        asc.data_copy(x, ub(asc.float32, 64), 64)

    page = Page(launch(racy, np.ones(64, np.float32))._repr_html_())
    assert "svg" in page.tags and "script" not in page.tags
    assert sum(text.startswith("DataCopy at test_report.py") for text in page.texts) == 2
    assert any(text.startswith("error: race") for text in page.texts)


def test_a_launch_draws_itself_in_a_program_that_imports_none_of_the_tools():
    code = """if True:
        import sys
        from ascemu import host
        launch = host.Launch(host.Device().default_stream, "idle", lambda block: None, 1)
        assert "ascemu.tools" not in sys.modules
        print(launch._repr_html_())
    """
    page = Page(subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout)
    assert "svg" in page.tags and any(text.startswith("idle on Ascend910B1") for text in page.texts)
