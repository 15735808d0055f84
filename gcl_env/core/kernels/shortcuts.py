"""The switch for all shortcuts, which skip work whose outcome is already known.

A shortcut changes no result, but it assumes something of its rule, which its docstring states. If you edit a rule so
that this no longer holds, set `GCL_ENV_SHORTCUTS=0` in the environment.
"""

import os

ENABLED = os.environ.get("GCL_ENV_SHORTCUTS") != "0"
