"""`import asc`, the platform, refusal by name, and torch."""

import importlib
import importlib.util
import subprocess
import sys

import pytest

import ascemu.lang
from ascemu import host
from ascemu.host import settings
from ascemu.lang.compat import install, uninstall
from ascemu.lang.lib import runtime
from ascemu.lang.pyasc.names import PYASC_NAMES
from ascemu.lang.runtime import config


@pytest.fixture
def asc():
    install()
    with settings.applied(settings.Settings()):
        yield importlib.import_module("asc")
    uninstall()
    runtime.use_model()


def test_pyascs_imports(asc):
    import asc.lib.host as tiling
    import asc.lib.runtime as rt
    import asc.runtime.config
    from asc.language.basic.data_copy import data_copy
    from asc.language.core.dtype import KnownTypes
    from asc.language.core.struct import Field
    from asc.runtime import config as imported

    assert asc is ascemu.lang and rt is runtime and imported is asc.runtime.config is config
    assert data_copy is asc.data_copy is asc.language.basic.data_copy
    assert Field(KnownTypes.int_).size_bytes == 4
    assert tiling.get_ascendc_platform().cube_cores == 24
    assert ascemu.lang.__spec__.name == "ascemu.lang"


def test_uninstall_takes_the_names_away():
    install()
    importlib.import_module("asc.lib.runtime")
    uninstall()
    assert not [name for name in sys.modules if name.partition(".")[0] == "asc"]


def test_every_pyasc_name_exists_or_is_refused_by_name(asc):
    for module, names in PYASC_NAMES.items():
        for name in names:
            try:
                getattr(importlib.import_module(module), name)
            except host.NotEmulated as refusal:
                assert refusal.name == f"{module}.{name}"


@pytest.mark.parametrize(
    ("statement", "error", "words"),
    [
        ("asc.inline('int x;')", host.NotEmulated, "asc.inline is not emulated"),
        ("from asc import inline", host.NotEmulated, "asc.inline"),
        ("from asc.lib.runtime import malloc", host.NotEmulated, "asc.lib.runtime.malloc"),
        ("from asc.runtime.jit import MockTensor", host.NotEmulated, "asc.runtime.jit.MockTensor"),
        ("import asc._C", host.NotEmulated, "asc._C"),
        ("import asc.tensor", ModuleNotFoundError, "asc.tensor"),
        ("asc.data_cpy", AttributeError, "data_cpy"),
    ],
)
def test_refusals(asc, statement, error, words):
    with pytest.raises(error, match=words):
        exec(statement, {"asc": asc})


def test_set_platform_chooses_the_default_chip(asc):
    cores = runtime.DeviceModuleType.RT_MODULE_TYPE_AICORE, runtime.DeviceInfoType.INFO_TYPE_CORE_NUM
    assert runtime.device_info(*cores) == 24
    config.set_platform("Model", config.Platform.Ascend910B4)
    stream = runtime.current_stream()
    config.set_platform(config.Backend.Model)
    assert runtime.current_stream() is stream
    assert (runtime.get_soc_version(), runtime.device_info(*cores)) == (config.Platform.Ascend910B4, 20)


def test_a_runs_chip_overrules_set_platform():
    with settings.applied(settings.Settings(chip="Ascend910B3")):
        config.set_platform("Model", "Ascend910B1")
        assert runtime.current_platform() == "Ascend910B3"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("GPU",), "backends are"),
        (("Model", "Ascend310"), "platforms are"),
        (("Model", "Ascend910B4"), "cannot become"),
        (("Model", None, 1), "device 1 is not emulated"),
    ],
)
def test_set_platform_mistakes(device, arguments, words):
    with pytest.raises(host.AscemuError, match=words):
        config.set_platform(*arguments)


PROGRAM = """
import sys
from ascemu.lang.compat import install, uninstall
install()
import asc
from asc.runtime import config

@asc.jit
def move(dst, src):
    a, b = asc.GlobalTensor(), asc.GlobalTensor()
    a.set_global_buffer(dst)
    b.set_global_buffer(src)
    a.set_value(0, b.get_value(1))

config.set_platform(config.Backend.NPU)
"""
WITHOUT_TORCH = """
import numpy as np
x = np.array([1, 2], np.int32)
move[1](x, x.copy())
print(x.tolist(), sorted({"torch", "ml_dtypes", "rich", "ascemu.lang.adv"} & set(sys.modules)))
"""
WITH_TORCH = """
import torch
x = torch.arange(4, dtype=torch.int32, device="npu")
before = x.cpu()
move[1](x[1:], x[2:])
on_cpu = torch.tensor([1, 2], dtype=torch.bfloat16)
moved = on_cpu.to(torch.device("npu:0"))
move[1](moved, on_cpu.npu())
import torch_npu
torch.npu.synchronize()
print(x.tolist(), before.tolist(), moved.tolist(), on_cpu.tolist(), torch.zeros_like(x).is_npu, before.is_npu)
uninstall()
print(hasattr(torch, "npu"))
"""


def output_of(tmp_path, tail):
    (tmp_path / "program.py").write_text(PROGRAM + tail)
    result = subprocess.run([sys.executable, "program.py"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_npu_backend_needs_no_torch(tmp_path):
    assert output_of(tmp_path, WITHOUT_TORCH) == "[2, 2] []\n"


@pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="torch is not installed")
def test_npu_tensors_alias_on_the_device_and_are_copied_to_it(tmp_path):
    assert output_of(tmp_path, WITH_TORCH) == "[0, 3, 2, 3] [0, 1, 2, 3] [2.0, 2.0] [1.0, 2.0] True False\nFalse\n"
