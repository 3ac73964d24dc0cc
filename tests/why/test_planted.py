"""Faults planted in the kernels that ship: `why` shows a wrong offset's line, and `non-finite` names an overflow's."""

import importlib.util
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from ascemu import kernels
from ascemu.tools.testing import assert_close
from shipped import SMALL_RUNS


def draw(*shape, dtype=np.float32):
    return np.random.default_rng(shape).uniform(1, 2, shape).astype(dtype)


@pytest.fixture
def plant(tmp_path, monkeypatch):
    """Gives a copy of a kernel's module with one piece of text changed, and the place of that."""

    def planted(name, right, wrong):
        text = Path(kernels.__file__).with_name(f"{name}.py").read_text()
        if right not in text:  # It is in the loop that the element-wise kernels share.
            tiles, place = planted("_tiles", right, wrong)
            module = importlib.import_module(f"ascemu.kernels.{name}")
            monkeypatch.setattr(module, "map_tiles", tiles.map_tiles)
            return module, place
        path = tmp_path / f"planted_{name}.py"
        path.write_text(text.replace(right, wrong, 1))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, path.stem, module)
        spec.loader.exec_module(module)
        return module, (str(path), text[: text.index(right)].count("\n") + 1)

    return planted


def added(kernel, *rest):
    z = np.zeros(512, np.float32)
    kernel[2](draw(512), draw(512) + 1, z, 512, *rest)
    return z


def halves(*shape):
    return draw(*shape, dtype=np.float16)


# The module, the right and the wrong text, a run, an element of the output, and the inputs that it now comes from.
OFFSETS = {
    "classic add": (
        "add", "self.x_gm[progress * self.tile_length :]", "self.x_gm[progress // 2 * self.tile_length :]",
        lambda m: added(m.classic_add_kernel), ("z", 200), {"x": [104], "y": [200]},
    ),
    "tiled add": (
        "add", "y_gm.set_global_buffer(y)", "y_gm.set_global_buffer(y + (256 - 2 * first))",
        lambda m: added(m.tiled_add_kernel, 64, 2), ("z", 300), {"x": [300], "y": [44]},
    ),
    "any-length add": (
        "add_any", "x_gm[offset:], row", "x_gm[0:], row",
        lambda m: m.add(draw(4096), draw(4096) + 1, cores=1), ("z", 1030), {"x": [6], "y": [1030]},
    ),
    "digamma": (
        "digamma", "digamma, x, y, total,", "digamma, x + 64, y, total - 64,",
        lambda m: m.digamma(draw(512)), ("y", 300), {"x": [364]},
    ),
    "gelu": (
        "gelu", "target.store(y_local, start, count)", "target.store(y_local, total - count - start, count)",
        lambda m: m.gelu(draw(512)), ("y", 300), {"x": [44]},
    ),
    "softmax": (
        "softmax", "source.load(first * length, length, count)", "source.load(first, length, count)",
        lambda m: m.softmax(draw(3, 20)), ("y", 45), {"x": range(2, 22)},
    ),
    "rmsnorm": (
        "rmsnorm", "source.load(first * length, length, count)", "source.load(first * 8, length, count)",
        lambda m: m.rmsnorm(draw(3, 20), draw(20)), ("y", 45), {"x": range(16, 36), "gamma": [5]},
    ),
    "total": (
        "total", "source.load(start, length)", "source.load(start // 2, length)",
        lambda m: m.total(draw(2048)), ("y", 0), {"x": range(1536)},
    ),
    "matmul with activation": (
        "matmul_activation", "a + top * tiling.k_a", "a + top * tiling.k_a // 2",
        lambda m: m.matmul_activation(halves(32, 32), halves(32, 16), draw(16)), ("c", 20 * 16 + 3),
        {"a": range(12 * 32, 13 * 32), "b": range(3, 512, 16), "bias": [3]},
    ),
    "flash attention": (
        "flash_attention", "v_gm[(head * keys + first) * size :]", "v_gm[first * size :]",
        lambda m: m.flash_attention(halves(2, 16, 16), halves(2, 16, 16) - 1, halves(2, 16, 16) * 2),
        ("out", 256 + 16 + 5), {"q": range(272, 288), "k": range(256, 512), "v": range(5, 256, 16)},
    ),
    "basic matmul": (
        "basic_matmul", "right.fetch(column, columns, k_first, depth)", "right.fetch(column, columns, 0, depth)",
        lambda m: m.basic_matmul(halves(20, 300), halves(300, 20)), ("c", 47),
        {"a": range(600, 900), "b": range(7, 256 * 20, 20)},
    ),
}  # fmt: skip


def test_every_shipped_kernel_has_a_planted_offset():
    assert OFFSETS.keys() == SMALL_RUNS.keys()


@pytest.mark.parametrize("name", OFFSETS)
def test_why_shows_a_wrong_offset(name, plant, device):
    file, right, wrong, run, (argument, index), inputs = OFFSETS[name]
    module, (path, line) = plant(file, right, wrong)
    result = run(module)
    explanation = device.launches[-1].why(argument, index)
    assert not [finding for finding in device.findings if finding.kind == "out-of-bounds"]
    assert f"{path}:{line}" in str(explanation)
    found = {each.name: list(each.indices) for each in explanation.inputs}
    assert found == {name: list(indices) for name, indices in inputs.items()}
    assert explanation[0].value == np.ravel(result)[index]
    assert not explanation.remarks


def test_assert_close_shows_a_wrong_offset(plant, device):
    module, (path, line) = plant(*OFFSETS["softmax"][:3])
    x = draw(3, 20)
    with pytest.raises(AssertionError, match=re.escape(f"{path}:{line}")) as caught:
        assert_close(module.softmax(x), np.exp(x) / np.exp(x).sum(axis=1, keepdims=True))
    assert "cores: every core but aiv0" in str(caught.value)


OVERFLOWS = {
    "tiled add": (
        "add", "asc.add(z_local, x_local, y_local, count)", "asc.muls(z_local, x_local, 3e38, count)",
        lambda m: added(m.tiled_add_kernel, 64, 2), "Muls",
    ),
    "total": (
        "total", "asc.add(sums, sums, as_float32(x_local, work, length), length)",
        "asc.axpy(sums, x_local, 3e38, length)", lambda m: m.total(draw(2048)), "Axpy",
    ),
    "flash attention": (
        "flash_attention", "asc.exp(scores, scores, mask", "asc.adds(scores, scores, 200.0, mask=columns, "
        "repeat_times=rows, repeat_params=same); asc.exp(scores, scores, mask",
        lambda m: m.flash_attention(*[halves(16, 16)] * 3), "Exp",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", OVERFLOWS)
def test_non_finite_names_an_overflow(name, plant, device):
    file, right, wrong, run, operation = OVERFLOWS[name]
    module, place = plant(file, right, wrong)
    assert not np.isfinite(run(module)).all()
    (finding,) = [finding for finding in device.findings if finding.kind == "non-finite"]
    assert (finding.severity, finding.sites[0]) == ("note", place)
    assert finding.message.startswith(operation) and "overflows float32" in finding.message


@pytest.mark.parametrize("name", SMALL_RUNS)
def test_non_finite_is_silent_on_a_shipped_kernel(name, device):
    SMALL_RUNS[name]()
    assert not [finding for finding in device.findings if finding.kind == "non-finite"]
