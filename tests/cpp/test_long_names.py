"""The names of a template library's functions can be thousands of characters long."""

import shutil

import pytest

from ascemu.cpp.operators.host_library import _demangled


@pytest.mark.skipif(not shutil.which("c++filt"), reason="needs binutils")
@pytest.mark.parametrize("depth", [1, 400])
def test_a_missing_function_is_named_as_its_source_names_it(depth):
    (name,) = _demangled(["_Z1f" + "1AI" * depth + "i" + "E" * depth])
    assert name.replace(" ", "") == "f(" + "A<" * depth + "int" + ">" * depth + ")"
