"""What a kernel calls, under pyasc's names."""

from ascemu.lang.cache import *  # noqa: F403
from ascemu.lang.copy import *  # noqa: F403
from ascemu.lang.cores import *  # noqa: F403
from ascemu.lang.cube import *  # noqa: F403
from ascemu.lang.dtypes import *  # noqa: F403
from ascemu.lang.enums import *  # noqa: F403
from ascemu.lang.jit import *  # noqa: F403
from ascemu.lang.pools import *  # noqa: F403
from ascemu.lang.queues import *  # noqa: F403
from ascemu.lang.sync import *  # noqa: F403
from ascemu.lang.system import *  # noqa: F403
from ascemu.lang.tensor import *  # noqa: F403
from ascemu.lang.vector import *  # noqa: F403
