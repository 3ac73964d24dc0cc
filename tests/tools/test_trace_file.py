"""`--trace`, read as a viewer would read it."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import pytest

ADD = Path(__file__).parents[2] / "examples" / "add.py"


def lanes(path):
    """The slices of each (process, thread) by name, and the arrows' ends by id."""
    events = json.loads(Path(path).read_text())["traceEvents"]
    names = {(e["pid"], e.get("tid")): e["args"]["name"] for e in events if e["name"].endswith("_name")}
    slices, arrows = defaultdict(list), defaultdict(dict)
    for event in (event for event in events if event["ph"] != "M"):
        event["lane"] = names[event["pid"], None], names[event["pid"], event["tid"]]
        event["ns"] = round(event["ts"] * 1000), round(event["ts"] * 1000) + round(event.get("dur", 0) * 1000)
        if event["ph"] == "X":
            slices[event["lane"]].append(event)
        else:
            arrows[event["id"]][event["ph"]] = event
    return slices, arrows


def test_two_processes_write_the_same_bytes(tmp_path):
    for seed in "12":
        command = [sys.executable, "-m", "ascemu.tools", "run", "-q", "--trace", tmp_path / seed, ADD]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": seed})
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_slices_never_cross_and_add_up_to_the_busy_time(ascemu):
    ascemu("run", "--trace", "t.json", "--json", "a.json", ADD)
    slices, _ = lanes("t.json")
    for events in slices.values():
        spans = sorted(event["ns"] for event in events if event["dur"])
        assert all(first[1] <= second[0] for first, second in pairwise(spans))
    busy = json.loads(Path("a.json").read_text())["launches"][0]["pipes_us"]
    for pipe, count in (("MTE2", 16), ("V", 8), ("MTE3", 8)):
        work = [event for core in range(8) for event in slices[f"aiv{core}", pipe] if event["cat"] == "work"]
        assert len(work) == 8 * count
        assert sum(event["dur"] for event in work) / 8 == pytest.approx(busy[pipe], abs=0.01)
    assert slices["aiv0", "V"][2]["args"]["code"].startswith("asc.add(")


def test_every_wait_has_an_arrow_from_its_set(ascemu):
    ascemu("run", "--trace", "t.json", ADD)
    slices, arrows = lanes("t.json")
    assert len(arrows) == sum(event["cat"] == "wait" for events in slices.values() for event in events) > 0
    for arrow in arrows.values():
        sets, waits = (
            {event["name"].split(None, 1)[-1] for event in slices[end["lane"]] if end["ns"][0] == event["ns"][1]}
            for end in (arrow["s"], arrow["f"])
        )
        assert sets & waits and arrow["s"]["ts"] < arrow["f"]["ts"]


def test_streams_copies_and_arrows_between_cores(ascemu, script):
    text = """
        @asc.jit
        def meet():
            asc.sync_all()
        device = host.current_device()
        device.to_device(x)
        meet[2]()
        meet[2, device.create_stream()]()
    """
    ascemu("run", "--trace", "t.json", script(text))
    slices, arrows = lanes("t.json")
    assert [(event["name"], event["args"]["bytes"]) for event in slices["streams", "host"]] == [("upload", 256)]
    assert [event["name"] for n in (0, 1) for event in slices["streams", f"stream {n}"]] == ["meet", "meet"]
    assert any(arrow["s"]["lane"][0] != arrow["f"]["lane"][0] for arrow in arrows.values())
