"""Writes the C++ declarations of the element-wise instructions, from their table in `lang/vector/elementwise.py`."""

from collections import defaultdict

from ascemu.lang.vector._families import TABLE  # Importing the package fills it.


def headers() -> dict[str, str]:
    """For each family of calls, a header with a line such as `__ASCEMU_UNARY(Abs, "lang.abs")` for each call.

    The vendor's header for the family defines that macro as all the overloads of one call, and includes this one.
    """
    texts: dict[str, str] = defaultdict(str)
    for name, line in TABLE.items():
        macro = f"__ASCEMU_{line.cpp_forms.upper()}"
        texts[f"ascemu/elementwise/{line.cpp_forms}.h"] += f'{macro}({name}, "lang.{line.python_name}")\n'
    return texts
