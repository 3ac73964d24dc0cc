"""The report, in a real browser where one is installed; the picture; and the notebook's view."""

import html
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu.tools.report import data
from support import launch, ub

EXAMPLES = Path(__file__).parents[2] / "examples"
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
HOSTILE = "</script><img src=x onerror=alert(1)>\"'&amp;<!--"
needs_browser = pytest.mark.skipif(BROWSER is None, reason="no Chromium or Chrome is installed")


def browse(page, probe=None):
    """The page's DOM once it has loaded or, given a function's body, what that returns when run in it."""
    page = Path(page).absolute()
    if probe is not None:
        text = re.sub(r'<meta http-equiv="Content-Security-Policy"[^>]*>', "", page.read_text("utf-8"))
        script = (
            f"try {{ document.title = JSON.stringify((() => {{ {probe} }})()); }} catch (e) {{ document.title = e; }}"
        )
        page.write_text(f"{text}<script>{script}</script>", "utf-8")
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [BROWSER, *options, f"--user-data-dir={page.parent}/profile", "--window-size=1300,900", "--dump-dom"]
    dom = subprocess.run([*command, page.as_uri()], capture_output=True, encoding="utf-8", timeout=300).stdout
    return dom if probe is None else json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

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
    assert not page.attributes & {"src", "href", "onerror"} and HOSTILE in page.texts
    picture = ElementTree.parse("p.svg").getroot()
    assert picture[0].text.startswith(HOSTILE) and not [node for node in picture.iter() if node.tag.endswith("img")]


@needs_browser
def test_a_finding_leads_to_its_instructions_and_its_line(hostile):
    probe = """
        document.querySelector("[data-finding]").click();
        const marked = data.findings[0].rows.map((row) => data.names[rows.name[row]]);
        const line = document.querySelector("tr.current").textContent;
        select(data.findings[0].rows[0]);
        return [marked, line, $("detail").textContent, document.images.length];
    """
    marked, line, detail, images = browse("r.html", probe)
    assert marked == ["Duplicate", "GetValue"] and line.endswith("16    local.get_value(0)race")
    assert detail.endswith(HOSTILE) and images == 0


@needs_browser
def test_the_timeline_draws_zooms_and_answers_a_click(ascemu):
    ascemu("run", "--report", "r.html", EXAMPLES / "add.py")
    assert re.search(r'<canvas[^>]* height="\d+"', browse("r.html")), "the page's own policy lets its script run"
    probe = """
        const lane = device().lanes.find((one) => one.core === "aiv0" && one.pipe === "V");
        const row = barsOf(lane).work.members[2], span = view.to - view.from;
        $("zoom-in").click();
        const zoomed = (view.to - view.from) / span;
        show(rows.start[row], endOf(row), 1);
        scroller.scrollTop = 0;
        draw();
        const x = GUTTER + plotWidth() * 0.6, y = yOf(lane.position) + LANE / 2;
        const pixel = [...canvas.getContext("2d").getImageData(x, y, 1, 1).data].slice(0, 3);
        pick(x, y);
        const arrows = lane.all.filter((one) => rows.source[one] >= 0);
        const ends = arrows.map((one) => [data.names[rows.name[rows.source[one]]], data.names[rows.name[one]]]);
        return [zoomed, pixel, $("detail").textContent, document.querySelector("tr.current").textContent, ends];
    """
    zoomed, pixel, detail, line, arrows = browse("r.html", probe)
    assert zoomed == pytest.approx(0.5) and "#" + bytes(pixel).hex() == data.COLOURS["V"]
    assert detail.startswith("Add on aiv0 V") and "asc.add(z_local" in detail and "asc.add(z_local" in line
    assert len(arrows) >= 16 and all(source.replace("Set", "Wait") == target for source, target in arrows)


@needs_browser
def test_a_frame_of_300_000_instructions_draws_no_more_than_its_pixels(ascemu, script):
    text = """
        @asc.jit
        def many():
            local = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 64)
            for _ in range(2100):
                asc.duplicate(local, 1.0, 64)
                asc.set_flag(asc.HardEvent.V_MTE3, 0); asc.wait_flag(asc.HardEvent.V_MTE3, 0)
        many[48]()
    """
    ascemu("run", "-q", "--report", "r.html", script(text))
    probe = """
        let boxes = 0;
        CanvasRenderingContext2D.prototype.fillRect = () => boxes++;
        draw();
        return [rows.start.length, boxes];
    """
    instructions, boxes = browse("r.html", probe)
    assert instructions == 302_400 and 1000 < boxes < 20_000 and Path("r.html").stat().st_size < 50 * instructions


def test_a_line_has_its_cycles_and_the_page_its_other_parts(ascemu, monkeypatch):
    monkeypatch.setattr(data, "MOST_ROWS", 100)
    ascemu("run", "--report", "r.html", "--json", "a.json", EXAMPLES / "tutorial" / "step3_fewer_barriers.py")
    (run,), texts = json.loads(Path("a.json").read_text())["launches"], Page(Path("r.html").read_text("utf-8")).texts
    at = next(n for n, text in enumerate(texts) if text.startswith("        asc.add("))
    assert texts[at - 3] == f"{run['pipes_us']['V'] * 1850:,.0f}"
    assert any(re.fullmatch(r"UB of aiv\d+: 49,152 of 196,608 bytes \(25%\)", text) for text in texts)
    assert "single-buffer" in texts
    assert f"{1 << 19:,}" in texts[texts.index("HBM bytes") :]
    assert f"{run['instructions'] - 100} instructions are left out, to keep the page light." in texts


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
