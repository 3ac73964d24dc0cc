"""The report in a real browser: clicks and keys, with what the page marks held against `--json`."""

import json
import re
from itertools import pairwise
from pathlib import Path

import browsers
import pytest

from ascemu.emulator.hardware.chip import load_chip
from ascemu.tools.report import data, panel

EXAMPLES = Path(__file__).parents[2] / "examples"
CANVAS = 'document.getElementById("canvas")'
HOSTILE = "</script><img src=x onerror=alert(1)>\"'&amp;<!--"
KERNEL = """
        @asc.jit
        def settle():
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        @asc.jit
        def k(x, z):
            x_gm, z_gm, i = asc.GlobalTensor(), asc.GlobalTensor(), asc.get_block_idx()
            x_gm.set_global_buffer(x); z_gm.set_global_buffer(z)
            a = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 64)
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    started = browsers.start(tmp_path_factory.mktemp("profile"))
    if not started:
        pytest.skip("the browser is not installed")
    yield started
    started.close()


@pytest.fixture
def report(ascemu, script, browser):
    """Runs a program, given as a path or as text, and opens its page. Returns its JSON."""

    def run(program, *options):
        program = program if isinstance(program, Path) else script(program)
        ascemu("run", "--advice", "--report", "r.html", "--json", "a.json", *options, program)
        browser.open("r.html")
        return json.loads(Path("a.json").read_text())

    return run


def is_in_window(browser, selector):
    box = browser(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")
    return box["height"] > 0 and box["top"] >= 0 and box["bottom"] <= browsers.HEIGHT and box["right"] <= browsers.WIDTH


def is_on_canvas(browser, row):
    box, (width, height) = browser(f"boxOf({row})"), browser(f"[{CANVAS}.clientWidth, {CANVAS}.clientHeight]")
    return box is not None and box["left"] < width and box["right"] > 72 and 22 < box["middle"] < height


def click_canvas(browser, x, y):
    browser.run(f"{CANVAS}.scrollIntoView({{block: 'center'}})")
    corner = browser(f"{CANVAS}.getBoundingClientRect().toJSON()")
    browser.click_at(corner["x"] + x, corner["y"] + y)


def click_row(browser, row, share=0.5):
    box = browser(f"boxOf({row})")
    click_canvas(browser, box["left"] + share * (box["right"] - box["left"]), box["middle"])


def is_painted(browser, x, y, colour):
    """Whether a pixel has one of the style sheet's colours."""
    pixel = browser(f"(draw(), [...{CANVAS}.getContext('2d').getImageData({x}, {y}, 1, 1).data])")
    return "#" + bytes(pixel[:3]).hex() == browser(f"getComputedStyle(document.body).getPropertyValue('--{colour}')")


def headings(browser):
    return browser("view.lanes.filter((lane) => lane.heads).map((lane) => lane.title)")


def current_line(browser):
    """The file and number of the marked line, which must be on show."""
    (number,) = browser.texts("tr.current td:nth-last-child(2)")
    return browser("document.querySelector('tr.current').closest('table').rows[0].lastChild.title"), int(number)


def place(site):
    return site["file"], site["line"]


def broken_links(browser):
    """Follows every link on show. Returns how many there are, and those that do not lead to their line."""
    return browser.run("""
        for (const details of document.querySelectorAll("details")) details.open = true;
        const links = [...document.querySelectorAll("a")].filter((link) => link.checkVisibility());
        return [links.length, links.filter((link) => {
            link.click();
            const line = document.activeElement, file = line.closest("table")?.rows[0].lastChild.title;
            const name = `${file}:${line.lastChild?.previousSibling?.textContent}`;
            return !(line.matches("tr.current") && line.checkVisibility() && name.endsWith(link.textContent));
        }).map((link) => link.textContent)];
    """)


def test_a_clean_run_opens_with_its_pipe_its_line_and_its_change(report, browser):
    (launch,) = report(EXAMPLES / "tutorial" / "step1_naive.py")["launches"]
    pipe, line, change = browser.texts(".tile .answer")
    assert browser.text("h1") == "No findings" and is_in_window(browser, ".tiles") and is_in_window(browser, "#detail")
    assert pipe.startswith(f"{launch['limiting_pipe']}, busy")
    assert change.startswith(f"{launch['advice'][0]['kind']} saves about {launch['advice'][0]['cycles']:,} cycles")
    listed = {
        int(cells[3]): int(cells[2].replace(",", ""))
        for cells in (row.split("\t") for row in browser.texts("[data-view] tr[data-site]"))
        if cells[2]
    }
    assert sum(listed.values()) == launch["cycles"] and line.startswith(
        f"step1_naive.py:{max(listed, key=listed.get)},"
    )
    tabled = [
        row.split("\t") for row in browser.texts("[data-view] > div:last-child > table:first-of-type > tbody > tr")
    ]
    assert {int(row[0].split(":")[1]): int(row[4].replace(",", "")) for row in tabled} == listed

    (core,) = headings(browser)
    browser.click("#fold")
    assert headings(browser) == [f"aiv{number}" for number in range(launch["block_dim"])]
    browser.click("#fold")
    click_canvas(browser, 200, browser("yOf(view.lanes.find((lane) => lane.heads))") + 10)
    assert len(headings(browser)) == launch["block_dim"]

    load = browser(f"view.shown.get('0 {core}').lanes[1].all[0]")
    browser.run(f"goTo({load})")
    own, bar = map(
        int, re.search(r": (\d+) cycles .* Its bar is (\d+) cycles long: the pipe", browser.text("#detail")).groups()
    )
    assert bar < own
    assert broken_links(browser)[1] == []


@pytest.mark.parametrize(
    ("text", "options", "headline", "words", "line"),
    [
        ("copy[1](x, z, 1); assert not z.any(), 'wrong'", [], "The program failed", "AssertionError: wrong", 13),
        ("1 / 0", [], "The program failed", "ZeroDivisionError: division by zero", 13),
        ("@asc.jit\ndef k():\n    [][0]\nk[1]()", [], "The program failed", "IndexError", 15),
        ("x = (", [], "The program failed", "SyntaxError", 13),
        ("sys.exit(4)", [], "The program failed", "exited with status 4", None),
        ("copy[1](x, z, 1)", ["--timing-only"], "No findings", "values were not computed", None),
    ],
)
def test_the_page_opens_with_how_the_run_ended(report, browser, text, options, headline, words, line):
    program = report(text, *options)["program"]
    assert browser.text("h1") == headline and words in browser.text("#verdict > .card")
    assert is_in_window(browser, "#verdict")
    if line:
        browser.click(".failure a")
        assert current_line(browser) == (program, line) and is_in_window(browser, "tr.current")


@pytest.mark.parametrize(("block", "tile"), [(0, 0), (5, 2), (7, 3)])
def test_a_finding_marks_its_own_core_and_iteration(report, browser, block, tile):
    body = f"""
            for t in range(4):
                asc.data_copy(a, x_gm[32 * ((i, t) == ({block}, {tile})) :], 64)  # {HOSTILE}
                settle()
                asc.data_copy(z_gm[(4 * i + t) * 64 :], a, 64)
                settle()
        k[8](np.ones(64, np.float32), np.zeros(2048, np.float32))
    """
    findings = report(KERNEL + body)["findings"]
    assert [finding["kind"] for finding in findings] == ["out-of-bounds", "uninitialized"]
    assert f"aiv{block}" in headings(browser) and len(headings(browser)) <= 2
    browser.click(".finding:not([open]) summary")
    for number, (finding, pipe) in enumerate(zip(findings, ("MTE2", "MTE3"), strict=True)):
        browser.click(f'[data-finding="{number}"]')
        assert [moment["core"] for moment in finding["moments"]] == [f"aiv{block}"]
        assert browser.text("#detail").startswith(f"DataCopy on aiv{block} {pipe}, block {block}, iteration {tile}")
        assert current_line(browser) == place(finding["sites"][0]) and is_on_canvas(browser, "view.selected")
        assert (HOSTILE in browser.text("#detail")) == (pipe == "MTE2") and browser("document.images.length") == 0


def test_a_call_that_issues_nothing_does_not_mark_an_earlier_one(report, browser):
    body = """
            for t in range(3):
                asc.duplicate(a, 1.0, 64 if (i, t) != (1, 2) else 1 << 20)
                settle()
        k[2](x, z)
    """
    finding = report(KERNEL + body)["findings"][0]
    browser.click("[data-finding]")
    assert re.match(rf"{finding['kind']} on aiv1 S, block 1: found at cycle", browser.text("#detail"))
    assert current_line(browser) == place(finding["sites"][0])


def test_both_sides_of_a_race_are_in_view(report, browser, monkeypatch):
    monkeypatch.setattr(data, "MOST_ROWS", 60)
    body = """
            for _ in range(i + 1):  # so that no two cores are alike
                asc.data_copy(a, x_gm, 64); settle()
            asc.data_copy(z_gm[i * 64 :], a, 64); settle()
            for t in range(3 if i == 20 else 0):
                asc.data_copy(a, z_gm[64 * (20 if t < 2 else 3) :], 64); settle()
        k[24](x, np.zeros(24 * 64, np.float32))
    """
    (finding,) = report(KERNEL + body)["findings"]
    browser.click("[data-finding]")
    assert headings(browser)[:2] == [access["core"] for access in finding["accesses"]] == ["aiv3", "aiv20"]
    for access in finding["accesses"][::-1]:
        side = "{operation} on {core} {pipe}, block {block}, iteration {iteration}".format(**access)
        assert browser.text("#detail").startswith(side) and current_line(browser) == place(access["site"])
        assert all(is_on_canvas(browser, row) for row in browser("data.findings[0].rows"))
        browser.click("#detail [data-row]")
    box = browser("boxOf(data.findings[0].rows[0])")
    assert is_painted(browser, (box["left"] + box["right"]) / 2, box["top"], "error") and is_in_window(
        browser, "#lanes"
    )


@pytest.mark.parametrize(
    ("stuck", "first"),
    [
        (
            "if i != 7: asc.set_flag(asc.HardEvent.MTE2_V, 0)\n            asc.wait_flag(asc.HardEvent.MTE2_V, 0)",
            "aiv7 V",
        ),
        ("if i == 7: asc.sync_all()", "aiv7 S"),
    ],
    ids=["flag", "cores"],
)
def test_a_wait_that_never_ends_looks_so(report, browser, stuck, first):
    (finding,) = report(f"{KERNEL}            asc.data_copy(a, x_gm, 64)\n            {stuck}\n        k[8](x, z)")[
        "findings"
    ]
    assert " ".join(finding["message"].split()) in " ".join(browser.text(".finding").split())
    browser.click("[data-finding]")
    detail, box = browser.text("#detail"), browser("boxOf(view.selected)")
    assert f" on {first}, block 7" in detail and "it never ends" in detail and " cycles" not in detail
    assert box["right"] > browser(f"{CANVAS}.clientWidth") and is_painted(browser, 1000, box["top"] + 3, "error-tint")
    assert current_line(browser) == place(finding["sites"][0])
    browser.click("#zoom-run")
    click_row(browser, "view.streams[0].all.at(-1)")
    assert re.match("download .* never starts", browser.text("#detail"))
    click_row(browser, "view.streams[0].all[0]")
    assert re.match(r"upload .* cycles \(", browser.text("#detail"))


def test_a_wait_leads_to_its_set_and_the_map_has_l0(report, browser):
    report("from ascemu.kernels.flash_attention import *; flash_attention(*[np.ones((64, 64), np.float16)] * 3)")
    waits = browser("""view.lanes.flatMap((lane) => lane.all ?? []).filter((row) => kindOf(row) === "wait")
        .filter((row) => setOf(row) >= 0 && laneOf(setOf(row)) && boxOf(row).right - boxOf(row).left > 40)""")
    names = set()
    for wait in waits[:: len(waits) // 5]:
        click_row(browser, wait)
        name, (button, *_) = browser.text("#detail b"), browser.texts("#detail [data-row]")
        assert browser("view.selected") == wait and f"Waits for {button}" in browser.text("#detail")
        assert "Flag" not in name or button.startswith(name.replace("Wait", "Set"))
        line = browser.text("#detail [data-row] + a")
        click_row(browser, f"setOf({wait})")
        assert browser.text("#detail").startswith(button) and line.endswith(f":{current_line(browser)[1]}")
        browser.press("Enter")
        assert browser.text("#detail b") == name
        names.add(name.split()[0])
    assert names == {"WaitFlag", "Matmul"}
    maps = [re.match(r"(\w+) of ai\w+: ([\d,]+)", heading) for heading in browser.texts("[data-view] h3")]
    used = {match[1]: int(match[2].replace(",", "")) for match in filter(None, maps)}
    assert set(used) >= {"UB", "L1", "L0A", "L0B", "L0C"} and used["L0B"] >= 64 * 64 * 2
    count, broken = broken_links(browser)
    assert count > 30 and broken == []


def test_panels_follow_the_launch_or_say_why_not(report, browser, monkeypatch):
    monkeypatch.setattr(panel, "MOST_PANELS", 13)
    text = """
        def body(block):
            size = 64 * block.run.block_dim
            asc.duplicate(asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, size), 1.0, size)
        for blocks in range(14, 0, -1):
            host.Launch(host.current_device().default_stream, f"k{blocks // 2}", body, blocks)
    """
    launches = report(text)["launches"]
    without = []
    for number, launch in enumerate(launches):
        browser.click(f'.launches [data-launch="{number}"]')
        title, blocks = f"launch {number}, {launch['kernel']}", launch["block_dim"]
        assert browser("view.cores.length") == blocks
        if browser.texts("#no-panel"):
            assert title in browser.text("#no-panel h2") and not browser.texts("[data-view]")
            click_row(browser, "view.lanes.find((lane) => lane.name === 'V').all[0]")
            browser.click("#detail a")
            assert current_line(browser)[1] == 15
            without.append(number)
            continue
        assert all(heading.endswith(title) for heading in browser.texts("section[data-view] h2"))
        assert f": {256 * blocks:,} of " in browser.texts("section[data-view] h3")[0]
        assert f"of the {launch['cycles']:,} cycles" in browser.texts(".tile")[1]
    assert len(without) == 1


def test_the_whole_run_has_every_device_and_tells_copies_from_launches(report, browser):
    launches = report(EXAMPLES / "overlap_streams.py")["launches"]
    listed = [row.split("\t")[:3] for row in browser.texts(".launches tbody tr")]
    assert listed == [
        [f"{n}: {one['kernel']}", str(one["device"]), str(one["stream"])] for n, one in enumerate(launches)
    ]
    browser.click("#zoom-run")
    tasks = browser("view.streams.flatMap((lane) => lane.all).map((row) => [row, kindOf(row), launchOf(row)])")
    assert sorted(number for _, kind, number in tasks if kind == "launch") == list(range(16))
    for kind in ("upload", "download", "launch"):
        rows = [row for row, own, _ in tasks if own == kind]
        row = max(rows[len(rows) // 2 :], key=lambda row: browser(f"rows.length[{row}]"))
        box = browser(f"boxOf({row})")
        assert (
            len(rows) >= 16
            and is_on_canvas(browser, row)
            and is_painted(browser, box["right"] - 2.5, box["top"] + 5, kind)
        )
    click_row(browser, rows[-1])
    assert browser.texts(".launches [aria-pressed=true]") == [f"15: {launches[15]['kernel']}"]
    browser.press("Enter")
    assert browser("[view.whole, view.launch, view.cores[0].device]") == [False, 15, 1]


def test_the_scalar_units_bars_and_its_issuing_add_up_to_its_busy_time(report, browser):
    text = "from ascemu.kernels.add import *; tiled_add_kernel[1](x, x, z, 64, 8, 2)"
    (launch,) = report(text)["launches"]
    bars = browser("""view.lanes.find((lane) => lane.name === "S").all.filter((row) => rows.length[row] > 0)
        .map((row) => [nameOf(row), rows.start[row], endOf(row)])""")
    chip, accounts = load_chip(), sum(end - start for name, start, end in bars if name == "Bookkeeping")
    assert accounts + launch["instructions"] * chip.issue_cycles == pytest.approx(launch["pipes_us"]["S"] * chip.mhz)
    assert accounts and all(first[2] <= second[1] for first, second in pairwise(bars))


def test_the_keyboard_reaches_everything(report, browser):
    report(EXAMPLES / "add.py")
    controls = browser("""[...document.querySelectorAll("a, button, input, summary, canvas")]
        .filter((one) => one.checkVisibility()).map((one, number) => one.dataset.control = number).length""")
    reached = set()
    for _ in range(controls + 10):
        if len(reached - {None}) < controls:
            browser.press("Tab")
            reached.add(browser("document.activeElement.dataset.control"))
    assert reached - {None} == set(map(str, range(controls)))

    browser.run("document.querySelector('[data-costliest] a').focus()")
    name = browser("document.activeElement.textContent")
    browser.press("Enter")
    assert name.endswith(f":{current_line(browser)[1]}") and browser("document.activeElement.matches('tr.current')")
    whole = browser("view.to - view.from")
    browser.press("+")
    assert browser("view.to - view.from") == pytest.approx(whole / 2)
    browser.press("-", "-", "-")
    assert browser("view.to - view.from") == pytest.approx(whole)

    browser.run("document.getElementById('critical').focus()")
    browser.press("Tab")
    if browser("document.activeElement.id") == "lanes":  # Firefox stops at whatever can scroll.
        browser.press("Tab")
    assert browser("getComputedStyle(document.getElementById('lanes')).outlineStyle") == "solid"
    for _ in range(4):
        if " V, " not in browser.text("#detail"):
            browser.press("ArrowDown")
    browser.press("Home")
    wait = browser.text("#detail b")
    browser.press("Enter")
    assert wait.startswith("WaitFlag") and browser.text("#detail b") == wait.replace("Wait", "Set")
    browser.press("Enter", "ArrowRight", "ArrowRight")
    assert re.match(r"Add on aiv\d V, block \d, iteration 0", browser.text("#detail"))
    box = browser("boxOf(view.selected)")
    assert is_painted(browser, box["right"] - 3, box["top"] + 4, "V")
    browser.press("f")
    assert len(headings(browser)) == 8


@pytest.mark.parametrize("scheme", ["dark", "light"])
def test_text_stands_out_from_its_background(report, browser, scheme):
    report("copy[1](x, z, 1)")
    browser.set_scheme(scheme)

    def luminance(name):
        digits = browser(f"getComputedStyle(document.body).getPropertyValue('--{name}')")[1:]
        channels = bytes.fromhex(digits if len(digits) == 6 else "".join(2 * digit for digit in digits))
        linear = [c / 3294 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    assert (luminance("paper") < 0.5) == (scheme == "dark")
    for front, backs in {
        "paper": "error warning note clean",
        "band": "ink quiet accent",
        "white": "S MTE2 MTE1 M FIX V MTE3 launch",
        "ink": "upload download copy error-tint",
    }.items():
        for back in backs.split():
            darker, lighter = sorted(map(luminance, (front, back)))
            assert lighter / darker >= 4.5, (front, back)  # WCAG's level AA


def test_a_point_whose_bytes_were_in_l2_lies_under_the_l2_roof(report, browser):
    text = """
        from ascemu.kernels.add import launch_add
        device = host.current_device()
        a, b = device.to_device(np.ones(1 << 16, np.float32)), device.empty(1 << 16, np.float32)
        for _ in range(2):
            launch_add(a, a, b, device.default_stream, cores=2)
    """
    report(text)
    browser.click('.rates [data-launch="1"]')
    _, operations, gm_bytes, hbm_bytes, *_ = browser.texts(".rates tbody tr")[1].replace(",", "").split("\t")
    assert (int(operations), int(gm_bytes)) == (1 << 16, 12 << 16) and int(hbm_bytes) < int(gm_bytes) / 100
    point = browser("[...'xy'].map((axis) => +document.querySelector('g.current circle').getAttribute('c' + axis))")
    x0, y0, x1, y1 = map(float, re.findall(r"[\d.]+", browser("document.querySelector('.roof.L2').getAttribute('d')")))
    assert x0 < point[0] < x1 and point[1] > y0 + (point[0] - x0) * (y1 - y0) / (x1 - x0)
    assert browser.texts("[data-point] text") == ["1: add_kernel"]


def test_a_frame_of_100_000_instructions_draws_no_more_than_its_pixels(ascemu, script, browser):
    text = """
        @asc.jit
        def many():
            local = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 64)
            for _ in range(8400):
                asc.duplicate(local, 1.0, 64)
                asc.set_flag(asc.HardEvent.V_MTE3, 0); asc.wait_flag(asc.HardEvent.V_MTE3, 0)
        many[4]()
    """
    ascemu("run", "-q", "--report", "r.html", script(text))
    browser.open("r.html")
    browser.click("#fold")
    boxes = browser.run("let n = 0; CanvasRenderingContext2D.prototype.fillRect = () => n++; draw(); return n;")
    assert browser("rows.start.length") == 100_801 and 1000 < boxes < 12_000
    assert Path("r.html").stat().st_size < 50 * 100_800
