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
        elif event["ph"] != "i":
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


def test_an_arrow_binds_to_its_set_and_its_wait_by_perfettos_rules(ascemu, script):
    """Perfetto sorts by time, long slices first. An end takes its thread's latest slice. The earlier is the tail."""
    text = """
        from ascemu.kernels.flash_attention import flash_attention
        flash_attention(*[np.ones((16, 16), np.float16)] * 3)
    """
    ascemu("run", "--trace", "t.json", script(text))
    events = [event for event in json.loads(Path("t.json").read_text())["traceEvents"] if event["ph"] != "M"]
    latest, bound = {}, defaultdict(list)
    for event in sorted(events, key=lambda event: (event["ts"], -event.get("dur", 0))):
        if event["ph"] in "Xi":
            latest[event["tid"]] = event
        else:
            bound[event["id"]].append(latest[event["tid"]])
    kinds = {(event["tid"], event["args"].get("seq")): event["cat"] for event in events if event["ph"] == "X"}
    for ends in bound.values():
        tail, head = sorted(ends, key=lambda event: event["ts"])
        assert [kinds[end["tid"], end["args"]["seq"]] for end in (tail, head)] == ["set", "wait"]
        if tail["pid"] == head["pid"]:
            assert head["name"].startswith(tail["name"].replace("Set", "Wait"))
    assert len(bound) == list(kinds.values()).count("wait") > 20


def test_a_slice_has_the_bytes_that_it_reads_and_writes(ascemu, script):
    text = """
        @asc.jit
        def k(source):
            gm = asc.GlobalTensor(); gm.set_global_buffer(source)
            a, b = (asc.LocalTensor(asc.float32, asc.TPosition.VECIN, at, 16) for at in (64, 512))
            for i in range(2):
                asc.data_copy(a, gm[32 * asc.get_block_idx() + 16 * i :], 16)
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.adds(b, a, 1.0, 8)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            b.get_value(3)
            asc.wait_flag(asc.HardEvent.V_MTE3, 0)
        k[2](x)
    """
    ascemu("run", "--trace", "t.json", script(text))
    slices, _ = lanes("t.json")

    def touched(pipe):
        work = [event["args"] for event in slices["aiv1", pipe] if event["cat"] == "work"]
        return [(args.get("reads"), args.get("writes")) for args in work]

    assert touched("MTE2") == [([f"argument source [{at}, {at + 64})"], ["UB [64, 128)"]) for at in (128, 192)]
    assert touched("V") == [(["UB [64, 96)"], ["UB [512, 544)"])] and touched("S") == [(["UB [524, 528)"], None)]
    unended = [event["name"] for lane in slices.values() for event in lane if event["args"].get("never_ended")]
    assert unended == ["WaitFlag V_MTE3 0"] * 2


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
