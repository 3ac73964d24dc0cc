import subprocess
import sys
import textwrap
import threading

import pytest

from ascemu.lang import compat
from ascemu.tools import cli


@pytest.fixture
def ascemu(tmp_path, monkeypatch, capfd):
    """Runs the command in this process, in a folder of its own. Gives the status, the output and the errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setattr(sys, "argv", list(sys.argv))
    monkeypatch.setattr(sys, "path", list(sys.path))
    # A script's threads are joined as at the interpreter's exit, after which no pool of threads would start.
    monkeypatch.setattr(threading, "_shutdown", lambda: None)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])

    def run(*arguments):
        arguments = [str(argument) for argument in arguments]
        try:
            status = cli.main(arguments)
        except SystemExit as error:
            status = error.code
        return subprocess.CompletedProcess(arguments, status, *capfd.readouterr())

    yield run
    compat.uninstall()


@pytest.fixture
def script(tmp_path):
    """Writes a program that starts with the usual imports and a kernel `copy`, which take its first 12 lines."""

    def write(text, name="program.py"):
        (tmp_path / name).write_text(PRELUDE + textwrap.dedent(text).lstrip("\n"), "utf-8")
        return tmp_path / name

    return write


PRELUDE = """\
import sys, numpy as np, asc
from ascemu import host
@asc.jit
def copy(x, z, synchronised):
    x_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x); z_gm.set_global_buffer(z)
    local = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 64)
    asc.data_copy(local, x_gm, 64)
    if synchronised:
        asc.set_flag(asc.HardEvent.MTE2_MTE3, 0); asc.wait_flag(asc.HardEvent.MTE2_MTE3, 0)
    asc.data_copy(z_gm, local, 64)
x, z = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
"""
