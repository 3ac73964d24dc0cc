"""The quick cases of `make accuracy` against silicon, and whether its kernels compute what they stand for."""

import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import attrs
import numpy as np
import pytest

from ascemu.emulator.hardware.chip import load_chip
from ascemu.emulator.timing.likeness import error_ranges
from support import findings

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "benchmarks"))

from silicon import cases, scores, split  # noqa: E402
from silicon.cube_kernel import Matmul  # noqa: E402
from silicon.tiled_matmul import TiledMatmul  # noqa: E402
from silicon.vector_kernels import Add, ToFractals  # noqa: E402

QUICK = "add_.|bank_.|copy_l1_[23]|copy_ub_[34678]|mmlib_[01]|nd2nz_145"
QUICK_ORDINARY = "bw-.*-1|catlass-(00-.|06-2|12-1|21-3)|aprof.*|turbo_quant-[1-5]|copy_l1_[67]"


@pytest.fixture(scope="module")
def results():
    return [cases.run(case) for name, case in cases.load_cases().items() if re.fullmatch(QUICK, name)]


def test_the_quick_cases_meet_the_targets(results):
    assert len(results) == 20
    assert [score for score in scores.scores(results) if not score.met and "S busy" not in score.quantity] == []


def test_the_docs_and_the_summarys_ranges_have_todays_figures(results):
    def figures(table):
        rows = [[cell.strip() for cell in line.split("|")] for line in table.splitlines() if "%" in line]
        return {tuple(filter(None, row)) for row in rows}

    known = cases.load_cases()
    results = results + [cases.run(case) for name, case in known.items() if re.fullmatch(QUICK_ORDINARY, name)]
    assert len(results) == 44
    assert figures(scores.case_table(results)) <= figures((ROOT / "docs/reference/timing-cases.md").read_text("utf-8"))
    for result in results:
        quoted = error_ranges()[result.likeness]
        assert result.case.kernel == "bank" or quoted.lowest <= round(result.error(), 3) <= quoted.highest


def test_the_kernels_that_are_set_aside_stay_so():
    names = "ApplyAdamWV2 RmsNorm RmsNormGrad bw-add bw-mul bw-relu bw-where catlass-06 catlass-12 complex"
    assert split.set_aside() == set(names.split())


def test_a_double_buffered_matmul_is_close():
    case = cases.load_cases()["mmbasic_1"]
    one_core = attrs.evolve(cases.WORKLOADS[case.name], cores=1, share=Fraction(1, 48), warm=True)
    assert cases.predict(one_core, load_chip())[0]["task"] == pytest.approx(case.measured["task"], rel=0.1)


def computed(device, workload, *inputs):
    buffers = [*map(device.to_device, inputs), device.empty(inputs[0].shape, np.float16)]
    workload.launch(buffers)
    result = buffers[-1].numpy()
    assert findings(device) == []
    return result


def matrices(side):
    return np.random.default_rng(0).integers(-2, 3, (2, side, side)).astype(np.float16)


def test_the_add_kernel_adds(device):
    x, y = matrices(64)
    assert np.array_equal(computed(device, Add(cores=3, tile=512, slots=2, side=64), x, y), x + y)


def test_the_layout_kernel_makes_fractals(device):
    x = matrices(1024)[0]
    expected = x.reshape(1024, 64, 16).transpose(1, 0, 2).reshape(x.shape)
    assert np.array_equal(computed(device, ToFractals(cores=16, side=1024), x), expected)


@pytest.mark.parametrize("settings", [{}, {"steps": (1, 1), "slots": 1}, {"passes": 2, "unit_flag": False}])
def test_the_matmul_kernel_multiplies(device, settings):
    a, b = matrices(512)
    workload = Matmul(side=512, part=(256 // settings.get("passes", 1), 331), cores=4, **settings)
    assert np.array_equal(computed(device, workload, a, b), a.astype(np.float32) @ b.astype(np.float32).T)


@pytest.mark.parametrize("layout", ["columns", "fractals"])
def test_the_tiled_kernel_multiplies(device, layout):
    a, b = matrices(512)
    stored = b.T if layout == "columns" else b.reshape(512, 32, 16).transpose(1, 0, 2)
    workload = TiledMatmul(shape=(512, 512, 512), b_layout=layout, cores=3)
    product = computed(device, workload, a, np.ascontiguousarray(stored))
    assert np.array_equal(product, a.astype(np.float32) @ b.astype(np.float32))


def test_the_command_scores_a_chip_file_against_ones_own_times(tmp_path):
    (tmp_path / "mine.toml").write_text('format = 1\nbase = "Ascend910B3"\nvector.vadd.startup_cycles = 36\n')
    (tmp_path / "mine.csv").write_text("case,mhz,task\nbank_1,1000,125\n")
    options = ["--chip", "mine.toml", "--measured", "mine.csv", "--plot", "plot.svg"]
    command = [sys.executable, ROOT / "benchmarks" / "accuracy.py", *options]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert re.search(r"bank_1 .* 125.0 \| +100.0 \| +-20.0%", output)  # a thousand Adds of 36 + 64 cycles at 1 GHz
    assert "bank_1: -20.0%" in ElementTree.parse(tmp_path / "plot.svg").getroot().itertext()
