"""A replay as a GIF."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from io import BytesIO
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gcl_env.core.atomic_files import replacing
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.intervals import Estimate
from gcl_env.core.world import MAX_FRAMES, PICTURE_SIDE, Frame
from gcl_env.plotting.charts import Chart, Series
from gcl_env.plotting.colors import GRAY_LOOKS
from gcl_env.plotting.figures import draw
from gcl_env.plotting.replay.recorded_run import RecordedRun, leading_curve
from gcl_env.plotting.thinning import spread

MILLISECONDS = 120
HEADER = 44


def write_gif(out: Path, runs: Sequence[RecordedRun]) -> None:
    chart, cursor_at = _chart(runs)
    left, pictures, durations = PICTURE_SIDE * len(runs), [], []
    for frames in _moments(runs):
        picture = Image.new("RGB", (left + chart.width, HEADER + PICTURE_SIDE), "white")
        pen = ImageDraw.Draw(picture)
        for place, (frame, run) in enumerate(zip(frames, runs, strict=True)):
            picture.paste(frame.draw(), (place * PICTURE_SIDE, HEADER))
            for height, text, ink in (14, run.result.learner[:56], "black"), (33, frame.caption, "#55606e"):
                font = ImageFont.load_default(min(14, 2 * PICTURE_SIDE // max(len(text), 1)) or 1)
                pen.text(((place + 0.5) * PICTURE_SIDE, height), text, ink, font, "mm")
        picture.paste(chart, (left, HEADER))
        cursor = cursor_at(max(frame.time for frame in frames)) + np.array([left, HEADER])
        pen.line(cursor.ravel().tolist(), "black", 1)
        pictures.append(picture.quantize(128, Image.Quantize.FASTOCTREE))
        durations.append(MILLISECONDS * (4 if all(frame.lingers for frame in frames) else 1))
    with replacing(out) as file:
        pictures[0].save(
            file, "GIF", save_all=True, append_images=pictures[1:], duration=[*durations[:-1], 1500], loop=0
        )


def _moments(runs: Sequence[RecordedRun]) -> list[list[Frame]]:
    """Each run's frame at no more than MAX_FRAMES ticks. Frames of one time, such as a trial, stay together."""
    by_tick = [run.frames() for run in runs]
    times = {tick: frame.time for frames in by_tick for tick, frame in frames.items()}
    by_time = [list(ticks) for _, ticks in groupby(sorted(times), times.get)]
    kept = spread(len(by_time), max(2, MAX_FRAMES * len(by_time) // len(times)))
    ticks = [tick for index in kept for tick in by_time[index]]
    own = [list(frames) for frames in by_tick]
    return [
        [frames[held[max(bisect_right(held, ticks[index]) - 1, 0)]] for frames, held in zip(by_tick, own, strict=True)]
        for index in spread(len(ticks), MAX_FRAMES)
    ]


def _chart(runs: Sequence[RecordedRun]) -> tuple[Image.Image, Callable[[float], Floats]]:
    """The leading curve of each run, and a function from a time to the pixel ends of its cursor."""
    first, name = runs[0].result, leading_curve(runs)
    curves = [run.curve(name) for run in runs]
    series = [
        Series(run.result.learner, first.times, Estimate(values, values, values), look)
        for run, values, look in zip(runs, curves, GRAY_LOOKS, strict=False)
    ]
    limits = float(np.nanmin(curves, initial=0)), float(np.nanmax(curves, initial=1))
    figure = draw(Chart(first.time_unit, first.curve_label(name), {"": series}, limits=limits), size=(4.2, 4.2))
    figure.set_dpi(PICTURE_SIDE / 4.2)
    [axes] = figure.axes
    axes.set_xlim(0, first.times[-1])
    chart = Image.open(BytesIO(figure.to_bytes("png", figure.dpi))).convert("RGB")

    def cursor_at(time: float) -> Floats:
        ends = axes.get_xaxis_transform().transform([(time, 0), (time, 1)])
        return ends * [1, -1] + [0, chart.height]

    return chart, cursor_at
