"""Users' own code: loading `package.module:Name` or `path/to/file.py:Name`, and sending it to workers."""

import hashlib
import importlib
import io
import pickle
import re
import sys
from pathlib import Path
from pkgutil import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any

from gcl_env.core.errors import InputError, unknown
from gcl_env.core.paths import user_path
from gcl_env.core.user_code.global_generators import USERS_CODE, GlobalGenerators
from gcl_env.core.user_code.ownership import PACKAGES

_REFERENCE = re.compile(r"(?P<where>.+\.py|[A-Za-z_][\w.]*):(?P<name>[A-Za-z_]\w*)")
_BEHIND_MODULES = "random:choice.__self__", "numpy.random:choice.__self__"
"""Where to find the generators whose methods the functions of `random` and `np.random` are."""
_FILES: dict[str, tuple[Path, bytes]] = {}
"""The path and source of each module that was loaded from a file, by module name."""


def is_reference(text: str) -> bool:
    return _REFERENCE.fullmatch(text) is not None


def load_reference(text: str) -> Any:
    where, _, name = text.rpartition(":")
    module = _load_file(user_path(where)) if where.endswith(".py") else _load_module(where)
    if hasattr(module, name):
        return getattr(module, name)
    namesake = user_path(f"{where}.py")
    if namesake.is_file() and not namesake.samefile(module.__file__ or "."):
        raise InputError(f"{namesake} and the installed {where!r} shadow each other: write {namesake}:{name}")
    defined = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
    raise unknown(f"name in {where}", name, defined)


def pack(value: Any) -> bytes:
    """Pickle a value together with the users' files that it needs, which a worker may be unable to find."""
    import cloudpickle

    # After `from random import choice`, a function must draw from the worker's global generator, not from a copy.
    by_name = {id(resolve_name(name)): name for name in _BEHIND_MODULES}

    class Packer(cloudpickle.Pickler):
        def reducer_override(self, held: Any) -> Any:
            return (resolve_name, (by_name[id(held)],)) if id(held) in by_name else super().reducer_override(held)

    Packer(stream := io.BytesIO()).dump(value)
    pickled = stream.getvalue()
    return pickle.dumps(([file for name, file in _FILES.copy().items() if name.encode() in pickled], pickled))


def unpack(packed: bytes) -> Any:
    files, pickled = pickle.loads(packed)
    with USERS_CODE:  # Unpickling a class anew sets its attributes, while another thread may be playing it.
        for path, source in files:
            _run_as_module(path, source)
        return pickle.loads(pickled)


def _load_module(name: str) -> ModuleType:
    # An installed command, unlike `python`, does not look in the current folder by itself.
    _search_last(user_path(".").resolve())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # The module exists, and one of its own imports failed.
        package, file = name.partition(".")[0], f"{name.replace('.', '/')}.py"
        if package in PACKAGES and user_path(file).is_file():
            raise InputError(f"the installed package {package!r} hides your folder: write {file} for {name}") from None
        raise InputError(f"no module {name!r} is installed or in this folder") from None


def _load_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"no file {str(path)!r}")
    return _run_as_module(path.resolve(), path.read_bytes())


def _run_as_module(path: Path, source: bytes) -> ModuleType:
    # Named by content: an edited file is loaded afresh, and no file hides an installed module.
    name = f"user_file_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}"
    with USERS_CODE:
        if name not in _FILES:
            _search_last(path.parent)
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = str(path)
            with GlobalGenerators(0, "loading"):  # What the file draws is then the same in every worker.
                _execute(compile(source, path, "exec"), module, f"_{name}" if b"numba" in source else "")
            _FILES[name] = path, source
        return sys.modules[name]


def _execute(code: CodeType, module: ModuleType, suffix: str) -> None:
    """Run a file's code, with a suffix on its functions' qualified names while they are being defined.

    Numba names a cache entry after the function, and the entry imports the module that wrote it. Without the suffix,
    a plain import of the same file would find entries that ask for a module which only we can make.
    """
    exec(_renamed(code, suffix), vars(module))
    for value in vars(module).values():
        if isinstance(value, FunctionType) and value.__module__ == module.__name__:
            value.__qualname__ = value.__qualname__.removesuffix(suffix)


def _renamed(code: CodeType, suffix: str) -> CodeType:
    inner = tuple(_renamed(each, suffix) if isinstance(each, CodeType) else each for each in code.co_consts)
    return code.replace(co_consts=inner, co_qualname=code.co_qualname + suffix)


def _search_last(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
