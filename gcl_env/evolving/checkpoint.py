"""The file that `evolve` writes after each step. Until the last step it also holds what resuming needs."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from gcl_env.config.atomic_files import write_file
from gcl_env.config.errors import InputError
from gcl_env.evolving.strategy import Search

FORMAT = 1


class Checkpoint:
    def __init__(self, path: Path, settings: dict[str, Any], made_by: list[str]) -> None:
        """`settings` are all that decides the outcome."""
        self.path, self.settings, self.made_by = path, json.loads(json.dumps(settings)), made_by

    def read(self) -> dict[str, Any] | None:
        """What an earlier call with the same settings left, if anything. Any other file is refused, and kept."""
        if not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            return None
        try:
            stored = json.loads(self.path.read_bytes())
            if stored["format"] != FORMAT or not {"options", "scores"} <= stored.keys():
                raise ValueError
            changed = [key for key, value in self.settings.items() if stored["settings"][key] != value]
        except (ValueError, KeyError, TypeError, IsADirectoryError):
            raise InputError(f"{self.path} is not a file that evolve wrote: choose another name") from None
        if changed:
            raise InputError(f"{self.path} holds another search, with other {', '.join(changed)}: choose another name")
        return stored

    def write(self, search: Search, options: dict[str, Any], is_finished: bool) -> None:
        stored = {"format": FORMAT, "made_by": self.made_by, "settings": self.settings, "options": options}
        stored["scores"] = search.scores
        if not is_finished:
            stored["search"] = {key: value for key, value in asdict(search).items() if key != "scores"}
        lines = [f"{json.dumps(key)}: {json.dumps(value, default=np.ndarray.tolist)}" for key, value in stored.items()]
        write_file(self.path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def resumed(stored: dict[str, Any]) -> Search:
    return Search(**{key: np.array(value) for key, value in stored["search"].items()}, scores=stored["scores"])
