"""The file that `evolve` writes after each step. Until the last step it also holds what resuming needs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from gcl_env.core.atomic_files import write_file
from gcl_env.core.errors import InputError
from gcl_env.core.locks import locked
from gcl_env.experiments.evolve.strategy import Search

FORMAT = 1


class Checkpoint:
    def __init__(self, path: Path, settings: dict[str, Any], made_by: list[str]) -> None:
        """`settings` are all that is known to decide the outcome."""
        self.path, self.settings, self.made_by = path, json.loads(json.dumps(settings)), made_by

    @contextmanager
    def claimed(self) -> Iterator[dict[str, Any] | None]:
        """Hold the file, and give what an earlier call with the same settings left in it, if anything."""
        self._read()  # A file of another kind is refused at once.
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with locked(self.path):
            yield self._read()

    def another_search(self, difference: str) -> InputError:
        return InputError(f"{self.path} holds another search, {difference}: choose another name")

    def write(self, search: Search, options: dict[str, Any], is_finished: bool) -> None:
        stored = {"format": FORMAT, "made_by": self.made_by, "settings": self.settings, "options": options}
        stored["scores"] = search.scores
        if not is_finished:
            stored["search"] = {key: value for key, value in asdict(search).items() if key != "scores"}
        lines = [f"{json.dumps(key)}: {json.dumps(value, default=np.ndarray.tolist)}" for key, value in stored.items()]
        write_file(self.path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())

    def _read(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            stored = json.loads(self.path.read_bytes())
            if stored["format"] != FORMAT or not {"options", "scores"} <= stored.keys():
                raise ValueError
            differences = list(_differences(stored["settings"], self.settings))
        except (ValueError, KeyError, TypeError, AttributeError, IsADirectoryError):
            raise InputError(f"{self.path} is not a file that evolve wrote: choose another name") from None
        if differences:
            raise self.another_search(f"with other {', '.join(dict.fromkeys(differences))}")
        return stored


def resumed(stored: dict[str, Any]) -> Search:
    return Search(**{key: np.array(value) for key, value in stored["search"].items()}, scores=stored["scores"])


def _differences(stored: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
    """An older file lacks some settings. The replay of its first step covers those."""
    for key in filter(stored.__contains__, wanted):
        old, new = stored[key], wanted[key]
        if key == "worlds" and isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            for (old_options, old_measure), (options, measure) in zip(old, new, strict=True):
                yield from _differences({"link_order": "nodes", **old_options}, options)
                yield from ["measure"] * (old_measure != measure)
        elif old != new:
            yield key
