"""Cases for an operator: `ascemu sweep examples/operators/sweep_leaky_relu.py`. `slope=0` reaches its other key."""

from pathlib import Path

import numpy as np

from ascemu import cpp

SWEEP = {"n": [1, 7, 1024, 1025, 50_001], "slope": 0.25}

leaky_relu = cpp.load_operator(Path(__file__).with_name("leaky_relu"))


def inputs(n):
    return np.random.standard_normal(n).astype(np.float32)


def run(x, slope):
    return leaky_relu(x, slope=slope)


def reference(x, slope):
    return np.where(x > 0, x, slope * x)
