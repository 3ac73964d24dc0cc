"""Launch an operator project's kernel, with its tiling struct filled in by Python."""

from pathlib import Path

import numpy as np

from ascemu import cpp
from ascemu.host.structs import Field, Struct

HERE = Path(__file__).parent


class ScaleTiling(Struct):
    total = Field(np.uint32)
    per_core = Field(np.uint32)
    factor = Field(np.float32)


module = cpp.load(HERE / "scale_kernel.cpp", includes=[HERE / "scale_tiling.h"], defines=["DTYPE_X=half"])
x = np.arange(1000).astype(np.float16)
y = np.zeros_like(x)
launch = module.scale[8](x, y, ScaleTiling(total=x.size, per_core=128, factor=0.25))
np.testing.assert_array_equal(y, x / 4)
print(f"scaled {x.size} halves in {launch.cycles} cycles")
