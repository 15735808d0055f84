"""The version of gcl-env, and those of the libraries that results depend on."""

import platform
from functools import cache

VERSION = "0.3.0.dev0"
_PACKAGES = ["gcl-env", "networkx", "numba", "numpy", "pyarrow", "scipy"]


@cache
def versions() -> dict[str, str]:
    from importlib.metadata import version  # Slow to import, and most programs never ask.

    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}
