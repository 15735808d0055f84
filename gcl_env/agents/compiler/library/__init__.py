"""Python's and NumPy's functions and classes, written in the Python that compiles.

It is translated along with the user's code, and must give the very results of what it replaces. A test of the form
`isinstance(variable, ...)` or `variable is ...` is decided during translation. Names that end in `_` are private.
"""

from gcl_env.agents.compiler.library import array_functions, built_ins, draws, mappings, numbers, turns  # noqa: F401
