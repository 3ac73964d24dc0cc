"""What `native/compiled.py` knows, and which form of the hot modules this process really imports."""

import importlib.util
import runpy
from importlib.machinery import ExtensionFileLoader
from pathlib import Path

ROOT = Path(__file__).parents[1]
_COMPILED = runpy.run_path(str(ROOT / "native" / "compiled.py"))
SOURCES, stale = _COMPILED["SOURCES"], _COMPILED["stale"]


def modules_that_are_not(form):
    """The hot modules that would be imported in another form than "compiled", or than "plain"."""
    specs = {module: importlib.util.find_spec(f"ascemu.{module.replace('/', '.')}") for module in SOURCES}
    compiled = {module for module, spec in specs.items() if spec and isinstance(spec.loader, ExtensionFileLoader)}
    return sorted(compiled if form == "plain" else specs.keys() - compiled)
