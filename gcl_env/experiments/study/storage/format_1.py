"""What manifests of format 1 leave unsaid."""

import re
import shlex
from pathlib import Path
from typing import Any

from gcl_env.agents.loading import registered
from gcl_env.core.options import Catalog
from gcl_env.core.recipes import Origin
from gcl_env.core.user_code.loading import is_reference
from gcl_env.core.world import world_class


def completed(manifest: dict[str, Any]) -> dict[str, Any]:
    """The manifest with the entries of later formats."""
    for condition in manifest["conditions"]:
        has_nodes = "final_actions" in condition.get("records", {})
        condition["tables"], condition["labels"] = ["final_actions"] * has_nodes, ["node"] * has_nodes
        condition["meanings"], condition["trainings"] = {}, 1
    return manifest | {"reference": None}


def inferred_origin(manifest: dict[str, Any], condition: dict[str, Any]) -> Origin:
    """For a condition that states none. Nothing is loaded, since opening results must not run code that they name."""
    command, declared = manifest["command"], world_class(manifest["env"]).options
    words = shlex.split(command) if command.startswith("gcl-env ") else []
    quoted = re.findall(r"""(["'])(.*?)\1""", manifest["study_file"] if words else command)
    asked = [*(re.sub(r"^--[\w-]+=", "", word) for word in words), *(text for _, text in quoted)]
    references = [name.rpartition(":") for name in (text.partition("(")[0] for text in asked) if is_reference(name)]

    def expression(text: str, built_in: bool) -> str:
        name = text.partition("(")[0]
        homes = {home for home, _, defined in references if defined == name}
        # From Python, an option's value may have been an object that only looks like text in the label.
        whole = "".join(f"{home}:" for home in homes) + text
        if len(homes) + built_in == 1 and (words or whole in asked or whole == name):
            return repr(whole)
        return f"<{text.strip('<>')}>"

    label = re.sub(r" #\d+$", "", condition["learner"])
    parts = {
        key: expression(text, built_in=False)
        for key, text in condition["options"].items()
        if isinstance(catalog := getattr(declared.get(key), "read", None), Catalog)
        and not (text.startswith("[") or text.partition("(")[0] in catalog.kinds)
    }
    # The study file's folder as it was typed: relative to where the study was started.
    folder = next((Path(word).parent for word in words[2:] if word.endswith(".toml")), Path())
    learner = expression(label, label.partition("(")[0] in registered())
    return Origin(learner=learner, parts=parts, folder="" if folder == Path() else str(folder))
