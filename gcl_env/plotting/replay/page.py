"""A replay as a page, and the data that player.js plays."""

import io
import math
from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Quantize

from gcl_env.core.notation import format_call, parse_value
from gcl_env.core.options import as_text
from gcl_env.core.recipes import changed_options
from gcl_env.core.stats.text import options_in_words, options_sentence
from gcl_env.core.world import Frame, World
from gcl_env.plotting.colors import GRAY_LOOKS
from gcl_env.plotting.pages import TEMPLATES, fill
from gcl_env.plotting.replay.recorded_run import RecordedRun, leading_curve
from gcl_env.plotting.thinning import spread

MOST_CURVE_POINTS = 5_000


def replay_page(world: World, runs: Sequence[RecordedRun], command: str) -> str:
    return fill(
        TEMPLATES / "replay.html",
        {"setting": setting_of(runs), "runs": frames_of(runs)},
        scripts_of(runs[0]),
        title=f"{' and '.join(run.result.learner for run in runs)}, seed {runs[0].result.seeds[0]}",
        world=f"One run in the {world.result_class.env} world.",
        options=options_sentence(changed_options(type(world), world.describe())),
        command=command,
    )


def scripts_of(run: RecordedRun) -> list[Path]:
    return [TEMPLATES / "player.js", run.renderer.script if run.renderer else TEMPLATES / "pictures.js"]


def setting_of(runs: Sequence[RecordedRun]) -> dict[str, object]:
    """What holds for the whole of the runs."""
    result, renderer, name = runs[0].result, runs[0].renderer, leading_curve(runs)
    return {
        "unit": result.time_unit,
        "end": result.times[-1],
        "measure": result.curve_label(name),
        "definition": result.meaning_of(name).definition,
        "explanation": renderer.explanation if renderer else "",
        "events": [_described_event(*each) for each in events_in(result.options).items()],
        "isPictures": renderer is None,
        "panels": [
            {"name": run.result.learner, **look._asdict(), "facts": run.renderer and run.renderer.facts}
            for run, look in zip(runs, GRAY_LOOKS, strict=False)
        ],
    }


def frames_of(runs: Sequence[RecordedRun], after: float = -1, until: float = math.inf) -> list[dict[str, object]]:
    """Each run's frames between two ticks, and its curve up to the second."""
    name = leading_curve(runs)
    return [_frames_of_run(run, name, after, until) for run in runs]


def _frames_of_run(run: RecordedRun, curve: str, after: float, until: float) -> dict[str, object]:
    frames = {tick: frame for tick, frame in run.frames().items() if tick <= until}
    times, values = run.result.times, run.curve(curve)
    known = len(times) if until == math.inf else np.searchsorted(times, frames[max(frames)].time, "right")
    points = spread(int(known), MOST_CURVE_POINTS)
    return {
        "frames": [_described(tick, frame) for tick, frame in frames.items() if tick > after],
        "curve": {"x": times[points], "value": values[points]},
    }


def events_in(described: Mapping[str, Any]) -> dict[int, dict[str, object]]:
    """What changes at each time, from a world's described options."""
    return parse_value(described.get("events") or "{}")


def _described_event(time: int, event: dict[str, object]) -> dict[str, object]:
    changes = [
        format_call(name, {key: as_text(each) for key, each in value.items()})
        if isinstance(value, dict)
        else options_in_words({name: value})
        for name, value in event.items()
    ]
    return {"time": time, "names": ", ".join(event), "changes": ", ".join(changes)}


def _described(tick: int, frame: Frame) -> dict[str, object]:
    scene = frame.scene
    if scene is None:
        content = io.BytesIO()
        frame.draw().convert("RGB").quantize(256, Quantize.FASTOCTREE).save(content, "PNG", compress_level=3)
        scene = {"png": b64encode(content.getvalue()).decode()}
    return {"tick": tick, "time": frame.time, "caption": frame.caption, "lingers": frame.lingers, "scene": scene}
