"""Calls that run on a cube core, and the copies that change a matrix's layout."""

from ascemu.lang.cube import copies, images, loads, products, records, results
from ascemu.lang.cube.copies import *  # noqa: F403
from ascemu.lang.cube.images import *  # noqa: F403
from ascemu.lang.cube.loads import *  # noqa: F403
from ascemu.lang.cube.products import *  # noqa: F403
from ascemu.lang.cube.records import *  # noqa: F403
from ascemu.lang.cube.results import *  # noqa: F403

__all__: list[str] = []
__all__ += copies.__all__
__all__ += images.__all__
__all__ += loads.__all__
__all__ += products.__all__
__all__ += records.__all__
__all__ += results.__all__
