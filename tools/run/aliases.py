"""What `import asc` and `import torch_npu` mean under `ascemu run` and `pytest --ascemu`."""

import functools
import warnings

import ascemu.lang.compat as compat


@functools.cache
def _enable_real_npu() -> bool:
    from ascemu.cpp.builds import toolchain
    from ascemu.cpp.errors import CompilerMissing, CppError

    try:
        toolchain.compiler()
        from ascemu.cpp.torch import backend

        backend.enable()
    except CppError as error:
        if not isinstance(error, CompilerMissing):
            warnings.warn(f"{error}\nTensors on npu will live in host memory.", stacklevel=1)
        return False
    return True


def install() -> None:
    compat.install(_enable_real_npu)
