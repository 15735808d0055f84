"""Study files: a plan written in TOML."""

import shlex
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gcl_env.core.errors import InputError, InputTypeError, shown, unknown
from gcl_env.core.options import Catalog, Option, as_text
from gcl_env.core.paths import paths_from
from gcl_env.core.world import DEFAULT_WORLD, world_class
from gcl_env.experiments.study.plan import Design, Plan, Scenario, make_plan, naming_place

MAX_FILE_BYTES = 10_000_000
MAX_DEPTH = 32
_TOO_DEEP = f"its lists and tables are nested too deeply; the limit is {MAX_DEPTH} levels"
_SHAPES: dict[str, Any] = {
    "title": str,
    "env": str,
    "learners": list | dict,
    "options": dict,
    "sweep": dict,
    "scenarios": list,
}
_SHAPE_WORDS: dict[Any, str] = {str: "text", list: "a list", dict: "a table", list | dict: "a list or a table"}


def read_study(path: str | Path, **overrides: object) -> Plan:
    """Read and check a whole study. Paths in it are taken from the file's own folder."""
    path = Path(path)
    with naming_place(str(path)):
        text, entries = _parse(path)
        with paths_from(path.resolve().parent):
            plan = _plan(entries | overrides | _joined_options(entries, overrides))
    plan.title, plan.file_text = entries.get("title", path.stem), text
    plan.command = shlex.join(["gcl-env", "study", str(path)])
    return plan


def _joined_options(entries: dict[str, Any], overrides: dict[str, object]) -> dict[str, object]:
    return {"options": entries.get("options", {}) | overrides["options"]} if "options" in overrides else {}


def _parse(path: Path) -> tuple[str, dict[str, Any]]:
    if not path.is_file():
        raise InputError("there is no such file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"a study file may have {MAX_FILE_BYTES:,} bytes at most")
    try:
        text = path.read_text("utf-8-sig")
        entries = tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text, which TOML requires: save it as UTF-8") from None
    except ValueError as error:  # Also an integer with thousands of digits.
        raise InputError(f"this is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    _check_depth(entries)
    return text, entries


def _check_depth(value: object, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise InputError(_TOO_DEEP)
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else []:
        _check_depth(inner, depth + 1)


def _plan(entries: dict[str, Any]) -> Plan:
    env = entries.get("env", DEFAULT_WORLD)
    for key, value in entries.items():
        if key in _SHAPES and not isinstance(value, _SHAPES[key]):
            raise InputTypeError(f"{key} must be {_SHAPE_WORDS[_SHAPES[key]]}, not {shown(value)}")
    known = world_class(env).options
    for key in entries.keys() - _SHAPES.keys() - Design.options.keys():
        if key in known:
            raise InputError(f"{key} is an option of the env: put it under [options] or [sweep]")
        raise unknown("key", key, [*_SHAPES, *Design.options])
    options, sweep = _dotted(entries.get("options", {}), known), _dotted(entries.get("sweep", {}), known)
    for key in (options.keys() | sweep.keys()) & {*_SHAPES, *Design.options}:
        raise InputError(f"{key} belongs at the top of the file, before the first [table]")
    design = Design(**{key: entries[key] for key in Design.options if key in entries})
    scenarios = [scenario_of(entry, known) for entry in entries.get("scenarios", [])]
    return make_plan(entries.get("learners", []), env, design, options, scenarios, sweep)


def scenario_of(entry: object, known: dict[str, Option]) -> Scenario:
    """One entry of a list of scenarios: its options, and perhaps its `name` and `learners`."""
    if not isinstance(entry, Mapping):
        raise InputTypeError(f"each of scenarios must be a table, written [[scenarios]], not {shown(entry)}")
    options = _dotted({key: value for key, value in entry.items() if key not in ("name", "learners")}, known)
    name = entry.get("name", ", ".join(f"{key}={as_text(value)}" for key, value in options.items()))
    return Scenario(str(name), options, entry.get("learners"))


def _dotted(table: dict[str, Any], known: dict[str, Option]) -> dict[str, Any]:
    """TOML reads `network.p = 1` as a table within the table. This gives such keys their dots back."""
    flat: dict[str, object] = {}
    for key, value in table.items():
        is_part = isinstance(value, dict) and (
            key == "learner" or isinstance(getattr(known.get(key), "read", None), Catalog)
        )
        flat |= {f"{key}.{inner}": held for inner, held in value.items()} if is_part else {key: value}
    return flat
