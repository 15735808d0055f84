"""A replay as a page, and the data that player.js plays."""

import io
import math
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Quantize

from gcl_env.core.recipes import changed_options
from gcl_env.core.stats.text import options_sentence
from gcl_env.core.world import Frame, World
from gcl_env.plotting.colors import INKS
from gcl_env.plotting.pages import TEMPLATES, fill
from gcl_env.plotting.replay.recorded_run import Take
from gcl_env.plotting.thinning import spread

MOST_CURVE_POINTS = 5_000


def replay_page(world: World, takes: Sequence[Take], command: str) -> str:
    return fill(
        TEMPLATES / "replay.html",
        {"setting": setting_of(takes), "reels": [reel_of(take) for take in takes]},
        scripts_of(takes[0]),
        title=f"{' and '.join(take.result.learner for take in takes)}, seed {takes[0].result.seeds[0]}",
        world=f"One run in the {world.result_class.env} world.",
        options=options_sentence(changed_options(type(world), world.describe())),
        command=command,
    )


def scripts_of(take: Take) -> list[Path]:
    return [TEMPLATES / "player.js", take.stage.script if take.stage else TEMPLATES / "pictures.js"]


def setting_of(takes: Sequence[Take]) -> dict[str, Any]:
    """What holds for the whole of the runs."""
    result, stage, (name, _) = takes[0].result, takes[0].stage, takes[0].curve()
    return {
        "unit": result.time_unit,
        "end": result.times[-1],
        "measure": result.curve_label(name),
        "definition": result.meaning_of(name).definition,
        "explanation": stage.explanation if stage else "",
        "isPictures": stage is None,
        "panels": [
            {"name": take.result.learner, "color": ink, "dashes": dashes, "facts": take.stage and take.stage.facts}
            for take, (ink, dashes) in zip(takes, INKS, strict=False)
        ],
    }


def reel_of(take: Take, after: float = -1, until: float = math.inf) -> dict[str, Any]:
    """The frames between two ticks, and the curve up to the second."""
    frames = {tick: frame for tick, frame in take.frames().items() if tick <= until}
    times, values = take.result.times, take.curve()[1]
    known = len(times) if until == math.inf else np.searchsorted(times, frames[max(frames)].time, "right")
    points = spread(int(known), MOST_CURVE_POINTS)
    return {
        "frames": [_described(tick, frame) for tick, frame in frames.items() if tick > after],
        "curve": {"x": times[points], "value": values[points]},
    }


def _described(tick: int, frame: Frame) -> dict[str, Any]:
    scene = frame.scene
    if scene is None:
        content = io.BytesIO()
        frame.draw().convert("RGB").quantize(256, Quantize.FASTOCTREE).save(content, "PNG", compress_level=3)
        scene = {"png": b64encode(content.getvalue()).decode()}
    return {"tick": tick, "time": frame.time, "caption": frame.caption, "lingers": frame.lingers, "scene": scene}
