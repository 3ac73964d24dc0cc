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
        ("Op Name,Time\nadd,3", "no line has the headings"),
        ("Op Name,Task Duration(us),Input Shapes\nadd,3,1.2e5", "line 2: Input Shapes has '1.2e5'"),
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
    results("b.json", mul=[21], add=[12], old=[5], new=[1])
    Path("card.csv").write_text(CARD)
    printed = ascemu("compare", "a.json", "b.json").stdout
    assert "add (medians of 2 and 1 launch)" in printed and "only in the second: new" in printed
    assert changes(printed) == ["+0.0%", "+5.0%", "+0.0%"]
    assert [ascemu("compare", "a.json", "b.json", "--max-slowdown", n).returncode for n in (4, 6)] == [1, 0]
    assert "choose with --kernel" in ascemu("compare", "a.json", "card.csv").stderr
    assert times(ascemu("compare", "a.json", "card.csv", "--kernel", "mul").stdout)["task"][0] == "20.000"
    assert ascemu("compare", "a.json", "card.csv", "--kernel", "sub").returncode == 2
    assert "absent: No such file" in ascemu("compare", "a.json", "absent").stderr


def changes(printed):
    return [line.split()[-1] for line in printed.splitlines() if line.startswith("task")]


def shaped(path, *launches):
    """Each launch is a kernel, the shape of its input and of its output, and a task's time."""
    listed = [
        {"kernel": name, "task_us": time, "launch_overhead_us": 2, "pipes_us": {}}
        | {"arguments": [{"name": key, "shape": shape, "dtype": "float16"} for key in "xz"]}
        for name, shape, time in launches
    ]
    for launch in listed:
        launch["arguments"].append({"name": "workspace", "shape": [launch["task_us"]], "dtype": "uint8"})
    Path(path).write_text(json.dumps({"format": 1, "launches": listed}))


@pytest.mark.parametrize(
    ("second", "options", "status", "words"),
    [
        ([("add", [999], 1000), ("mul", [8], 4), ("add", [8], 10)], "", 0, "add [8, 8 float16]"),
        ([("add", [999], 900), ("mul", [8], 4), ("add", [8], 11)], "", 1, "failed: 1 slower"),
        ([("add", [999], 900), ("mul", [8], 4), ("add", [8], 11)], "--shape 999", 0, "-10.0%"),
        ([("add", [8], 10), ("add", [999], 1000), ("mul", [8], 4.16)], "", 0, "+4.0%"),
        ([("add", [8], 10), ("add", [999], 1000), ("mul", [8], 4.16)], "--gate kernel", 1, "kernel time is more"),
        ([("add", [8], 10), ("add", [999], 1000)], "", 1, "only in the first: mul [8, 8 float16]"),
        ([("add", [8], 10), ("add", [999], 1000)], "--allow-missing", 0, "only in the first: mul"),
        ([("add", [8], 10), ("add", [99], 100), ("mul", [8], 4)], "", 1, "1 missing from the second"),
        ([("add", [8], 4)], "--kernel mul", 1, "only in the first: mul"),
        ([("add", [8], 10), ("add", [8], 12), ("add", [999], 1000), ("mul", [8], 4)], "", 1, "launch 2, the worst"),
    ],
)
def test_the_gate_judges_each_kernel_and_shape(ascemu, second, options, status, words):
    shaped("a.json", ("add", [8], 10), ("add", [999], 1000), ("mul", [8], 4))
    shaped("b.json", *second)
    result = ascemu("compare", "a.json", "b.json", "--max-slowdown", 5, *options.split())
    assert result.returncode == status and words in result.stdout


def test_a_file_without_shapes_is_matched_in_order_or_not_at_all(ascemu):
    results("old.json", add=[10, 1000])
    results("older.json", add=[20, 900])
    shaped("new.json", ("add", [8], 20), ("add", [999], 900))
    assert changes(ascemu("compare", "old.json", "new.json").stdout) == ["+100.0%", "-10.0%"]
    assert changes(ascemu("compare", "old.json", "older.json").stdout) == ["+100.0%"]
    Path("card.csv").write_text(CARD)
    assert "choose with --shape" in ascemu("compare", "new.json", "card.csv").stderr
    assert times(ascemu("compare", "new.json", "card.csv", "--shape", 999).stdout)["task"][0] == "900.000"


# By hand: the median of the first three is 12 us, and in the mixed kernel MTE2 is busy for (20 * 60 + 40 * 30) / 60 us.
SUMMARY = """\
Task ID,Op Name,OP Type,Task Type,Task Duration(us),Block Num,Mix Block Num,Input Shapes,Input Data Types,\
Output Shapes,aicore_time(us),aic_mac_time(us),aic_mte2_time(us),aiv_time(us),aiv_mte2_time(us)
1,aclnnRowSum_0,RowSum,AI_VECTOR_CORE,90.0,8,0,'"2,4;"',FLOAT16;INT64,'"8"',0.0,0.0,0.0,10,5
2,aclnnRowSum_0,RowSum,AI_VECTOR_CORE,11.0,8,0,'"2,4;"',FLOAT16;INT64,'"8"',0.0,0.0,0.0,10,5
3,aclnnRowSum_0,RowSum,AI_VECTOR_CORE,12.0,8,0,'"2,4;"',FLOAT16;INT64,'"8"',0.0,0.0,0.0,10,5
4,aclnnRowSum_0,RowSum,AI_VECTOR_CORE,50.0,8,0,'"64"',FLOAT16,'"64"',0.0,0.0,0.0,48,40
5,fused,Fused,MIX_AIC,100.0,20,40,'"16,16"',FLOAT16,'"16,16"',90,70,60,95,30
6,Sum,Sum,AI_CPU,7.0,0,0,N/A,N/A,N/A,N/A,N/A,N/A,N/A,N/A
Total,,,,270.0,,,,,,,,,,
""".replace("'", '""')
DETAILS = SUMMARY.replace("Op Name,OP Type,Task Type,Task Duration", "Name,Type,Accelerator Core,Duration")


@pytest.mark.parametrize(("name", "text"), [("op_summary_1.csv", SUMMARY), ("kernel_details.csv", DETAILS)])
def test_a_cards_list_of_tasks(ascemu, name, text):
    Path("p/output").mkdir(parents=True)
    Path("p/output", name).write_text(text)
    shaped("run.json", ("row_sum", [64], 25), ("row_sum", [8], 10), ("fused", [256], 100))
    printed = ascemu("compare", "run.json", "p").stdout
    assert changes(printed) == ["+100.0%", "+20.0%", "+0.0%"] and "only in the second: Sum [no tensors]\n" in printed
    mixed = times(ascemu("compare", "run.json", f"p/output/{name}", "--kernel", "fused").stdout)
    assert {row: mixed[row][1] for row in mixed} == {
        "task": "100.000",
        "kernel": "95.000",
        "MTE2": "40.000",
        "M": "70.000",
    }


def test_a_profile_has_every_launch_and_none_from_an_earlier_run(ascemu, script):
    program = script("for n in sys.argv[1:]: copy[1](np.ones(int(n), np.float32), z, 1)")
    ascemu("run", "--profile", "p", program, 64, 128, 256)
    Path("p/notes.txt").write_text("mine")
    ascemu("run", "--profile", "p", "--json", "a.json", program, 128, 64)
    assert sorted(path.name for path in Path("p/copy").iterdir()) == ["0", "1"] and Path("p/notes.txt").exists()
    printed = ascemu("compare", "a.json", "p").stdout
    assert changes(printed) == ["+0.0%"] * 2 and "copy [128, 64 float32]" in printed
    Path("p/format.json").write_text('{"format": 1, "chip": "Ascend910B1"}')
    assert changes(ascemu("compare", "a.json", "p").stdout) == ["+0.0%"] * 2


def test_a_mixed_kernels_ratios_and_rates_are_over_the_whole_task(ascemu, script):
    text = """
        from ascemu.kernels.matmul_activation import matmul_activation
        matmul_activation(np.ones((64, 64), np.float16), np.ones((64, 64), np.float16), np.ones(64, np.float32))
    """
    ascemu("run", "--profile", "p", script(text))
    task_us = float(read("p/OpBasicInfo.csv")[0]["Task Duration(us)"])
    pipes, memory = read("p/PipeUtilization.csv")[0], read("p/Memory.csv")[0]
    assert float(pipes["aic_mte2_ratio"]) == pytest.approx(float(pipes["aic_mte2_time(us)"]) / task_us, 1e-4)
    gigabytes = float(memory["read_main_memory_datas(KB)"]) / 2**20
    assert float(memory["aic_main_mem_read_bw(GB/s)"]) == pytest.approx(gigabytes / task_us * 1e6, 1e-4) != 0
