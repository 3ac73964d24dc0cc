"""`--profile` and `ascemu compare`."""

import csv
import json
from pathlib import Path

import pytest

ADD = Path(__file__).parents[2] / "examples" / "add.py"

# A cube core and its two vector cores. By hand: the slowest takes 1,250.5 us, MTE2 is busy for 500 us and V for 125.
CARD = """\
block_id,sub_block_id,aic_time(us),aic_mte2_time(us),aiv_time(us),aiv_vec_time(us),aiv_vec_ratio,aiv_mte2_time(us),
0,cube0,1250.5,900.25,NA,NA,NA,NA,
0,vector0,NA,NA,1000,100,0.1,399.75,
0,vector1,NA,NA,600,150,0.25,200,
"""
WITHOUT_TIME = CARD.replace("aiv_vec_time(us)", "other")


def read(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def times(printed):
    return {line.split()[0]: line.split()[-3:] for line in printed.splitlines()[4:] if line}


def results(path, **kernels):
    launches = [
        {"kernel": name, "task_us": time, "launch_overhead_us": 2, "pipes_us": {"V": time / 2}}
        for name, all_times in kernels.items()
        for time in all_times
    ]
    Path(path).write_text(json.dumps({"format": 1, "launches": launches}))


def test_the_profile_has_the_kernels_traffic_and_the_runs_times(ascemu):
    ascemu("run", "--profile", "p", "--json", "a.json", ADD)
    (launch,), (basic,) = json.loads(Path("a.json").read_text())["launches"], read("p/OpBasicInfo.csv")
    assert [basic[name] for name in ("Op Name", "Op Type", "Block Dim", "Mix Block Dim")] == [
        "add",
        "vector",
        "8",
        "NA",
    ]
    assert float(basic["Task Duration(us)"]) == pytest.approx(launch["task_us"])
    pipes, memory = read("p/PipeUtilization.csv"), read("p/Memory.csv")
    assert [(row["block_id"], row["sub_block_id"]) for row in pipes] == [(str(n), "vector0") for n in range(8)]
    assert max(int(row["aiv_total_cycles"]) for row in pipes) == launch["cycles"]
    assert sum(float(row["aiv_vec_time(us)"]) for row in pipes) / 8 == pytest.approx(launch["pipes_us"]["V"], 1e-5)
    for row in memory:  # 8 tiles of 16 KiB, twice in and once out
        assert (float(row["GM_to_UB_datas(KB)"]), float(row["UB_to_GM_datas(KB)"])) == (256, 128)
        assert (row["aiv_mte2_instructions"], row["aic_time(us)"]) == ("16", "NA")
        assert float(row["aiv_gm_to_ub_bw(GB/s)"]) == pytest.approx(1e6 / 4096 / float(row["aiv_time(us)"]), 1e-5)
    compared = times(ascemu("compare", "a.json", "p").stdout)
    assert list(compared) == ["task", "kernel", "S", "MTE2", "V", "MTE3"]
    assert {row[2] for row in compared.values()} == {"+0.0%"}


@pytest.mark.parametrize("name", ["=cmd|' /C calc'!A0", "+1", "-1", "@SUM(A1)", "\t=1", '../..,"\n=x'])
def test_a_kernels_name_is_neither_a_formula_nor_a_path(ascemu, script, tmp_path, name):
    text = f"""
        for _ in range(2):
            stream = host.current_device().default_stream
            host.Launch(stream, {name!r}, lambda block: None, 2, kernel_type=host.KernelType.MIX_AIC_1_2)
    """
    assert ascemu("run", "--profile", "a/b/p", script(text)).returncode == 0
    (basic,) = read("a/b/p/OpBasicInfo.csv")
    assert basic["Op Name"] == ("" if name[0] == "." else "'") + name
    assert (basic["Op Type"], basic["Mix Block Dim"]) == ("mix", "4")
    cores = [(row["block_id"], row["sub_block_id"]) for row in read("a/b/p/PipeUtilization.csv")]
    assert cores == [(block, core) for block in "01" for core in ("cube0", "vector0", "vector1")]
    assert len(list(tmp_path.rglob("Memory.csv"))) == len(list(tmp_path.glob("a/b/p/**/Memory.csv"))) == 3


@pytest.mark.parametrize(
    "text",
    [
        CARD,
        "\ufeff" + CARD.replace("\n", "\r\n"),
        CARD.replace(",\n", "\n").replace(",", "\t"),
        CARD.replace(",", ";").replace(".", ","),
        CARD.replace(",", ";").replace(".", ",").replace("1250", "1.250").replace("1000", "1.000"),
        CARD.replace("1250.5", '"1,250.50"').replace("1000", "1.0E+03"),
        "Profile of my kernel,,,\n\n" + CARD.replace("\n0,vector0", "\n,,,,,,,,\n0,vector0") + "\nmeasured on Monday\n",
        CARD.upper().replace("(US)", " (µs)").replace(",", ", ").replace("NA", "N/A"),
        CARD.replace("NA", ""),
        CARD.replace("NA", "0"),
        CARD + "Average,,1250.5,900.25,800,125,0.175,299.875,\n",
        WITHOUT_TIME,
        WITHOUT_TIME.replace("0.1,", "10%,").replace(",0.25,", ",25.00%,"),
    ],
)
def test_a_cards_profile_reads_the_same_however_it_was_saved(ascemu, text):
    Path("card.csv").write_bytes(text.encode())
    results("run.json", add=[502])
    assert times(ascemu("compare", "run.json", "card.csv").stdout) == {
        "task": ["502.000", "-", "-"],
        "kernel": ["500.000", "1,250.500", "+150.1%"],
        "MTE2": ["-", "500.000", "-"],
        "V": ["251.000", "125.000", "-50.2%"],
    }


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no line has the headings"),
        ("Op Name,Task Duration(us)\nadd,3", "no line has the headings"),
        (CARD.encode("utf-16"), "save it as CSV UTF-8"),
        (CARD.splitlines()[0], "no row with times"),
        (CARD[:-10], "line 4: it has 7 cells"),
        (CARD.replace("399.75", "399,75,1"), "line 3: it has 11 cells"),
        (CARD.replace("600", "fast"), "line 4: aiv_time(us) is 'fast'"),
        (CARD.replace("600", "-600"), "line 4: aiv_time(us) is '-600'"),
        (CARD + CARD, "line 6: it repeats the core of line 2"),
        ("block_id;aiv_time(us)\n0;1,250\n", "line 2: '1,250' may have a decimal or a thousands mark"),
        ('{"format": 2}', "reads format 1"),
        ('{"traceEvents": []}', "lacks 'format'"),
        ('{"format": 1, "launches": [{"kern', "is not what"),
        ('{"format": 1, "launches": []}', "has no launch"),
    ],
)
def test_a_file_that_cannot_be_read_for_certain_is_refused_with_the_cause(ascemu, content, words):
    Path("file").write_bytes(content if isinstance(content, bytes) else content.encode())
    result = ascemu("compare", "file", "file")
    assert (result.returncode, result.stdout) == (2, "") and words in result.stderr


def test_kernels_are_matched_by_name_and_a_slowdown_can_fail(ascemu):
    results("a.json", add=[10, 14], mul=[20], old=[5])
    results("b.json", mul=[21], add=[12])
    Path("card.csv").write_text(CARD)
    printed = ascemu("compare", "a.json", "b.json").stdout
    assert "add (means of 2 and 1 launches)" in printed and "only in the first: old" in printed
    assert [line.split()[-1] for line in printed.splitlines() if line.startswith("task")] == ["+0.0%", "+5.0%"]
    assert [ascemu("compare", "a.json", "b.json", "--max-slowdown", n).returncode for n in (4, 6)] == [1, 0]
    assert "choose with --kernel" in ascemu("compare", "a.json", "card.csv").stderr
    assert times(ascemu("compare", "a.json", "card.csv", "--kernel", "mul").stdout)["task"][0] == "20.000"
    assert ascemu("compare", "a.json", "card.csv", "--kernel", "sub").returncode == 2
    assert "absent: No such file" in ascemu("compare", "a.json", "absent").stderr
