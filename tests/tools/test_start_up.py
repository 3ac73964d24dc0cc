"""What a small run leaves unloaded, and that it is still there when it is wanted."""

import subprocess
import sys
from pathlib import Path

ADD = Path(__file__).parents[2] / "examples" / "add.py"


def fresh(code):
    return subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_small_add_loads_nothing_that_it_does_not_use():
    code = f"import sys; from ascemu.tools import cli; cli.main(['run', {str(ADD)!r}]); print(*sys.modules)"
    loaded = set(fresh(code).split())
    heavy = {"rich", "ml_dtypes", "torch", "scipy", "ascemu.cpp", "ascemu.lang.cube", "ascemu.lang.adv"}
    assert "ascemu.lang" in loaded and not loaded & heavy


def test_the_cubes_copies_and_names_load_on_first_use():
    code = """if True:
        import ascemu.lang as asc
        from ascemu import host
        from ascemu.lang.memory.copy import FORMS, PAD_FORMS
        paths = lambda: sorted(key for key in [*FORMS, *PAD_FORMS] if isinstance(key[0], int))
        before = paths()
        def kernel(block):
            table = asc.LocalTensor(asc.float32, asc.TPosition.C2, 0, 64)
            asc.data_copy(table, asc.LocalTensor(asc.float32, asc.TPosition.C1, 0, 64), asc.DataCopyParams(1, 4, 0, 0))
        stream = host.Device(collect=True).default_stream
        print(host.Launch(stream, "k", kernel, 1, kernel_type=host.KernelType.AIC_ONLY).pipes_us["MTE1"] > 0)
        print(paths() == before, "mmad" in dir(asc), asc.mmad.__name__)
    """
    assert fresh(code).split() == ["True", "True", "True", "mmad"]
