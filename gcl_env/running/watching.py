"""Replays: one run of each learner, side by side with their curves, as a GIF or a page."""

import io
from base64 import b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image, ImageDraw, ImageFont

from gcl_env.config import paths
from gcl_env.config.atomic_files import replacing, write_file
from gcl_env.config.errors import InputError
from gcl_env.config.seeds import checked_seed
from gcl_env.core.result import Result
from gcl_env.core.world import DEFAULT_WORLD, MOST_LEARNERS_WATCHED, PICTURE_SIDE, Frame, world_class
from gcl_env.learning.loading import distinct_labels, learner_source
from gcl_env.learning.loop import play_recorded
from gcl_env.plotting.pages import fill
from gcl_env.plotting.style import add_legend, draw_band, panels
from gcl_env.running.runs import check_result_size
from gcl_env.stats.intervals import Estimate

MILLISECONDS = 120
HEADER = 44


def watch(
    learners: Any = None,
    out: str | Path = "replay.html",
    *,
    env: str = DEFAULT_WORLD,
    seed: int = 0,
    paths_from: str | Path = ".",
    **options: Any,
) -> Path:
    """Replay the run with this seed as a `.gif`, or as an `.html` page with play and scrub.

    A list of learners plays the same start side by side. `result.seeds[r]` replays run r of a result.
    Relative paths in the learners and options start from the folder `paths_from`.
    """
    out, seeds, folder = Path(out).expanduser(), [checked_seed(seed)], Path(paths_from).expanduser()
    with paths.paths_from(folder):
        world = world_class(env)(**options)
    given = learners if isinstance(learners, list | tuple) else [learners or world.default_learner]
    if out.suffix.lower() not in (".gif", ".html"):
        raise InputError(f"a replay is written as .gif or .html, not as {out.name!r}")
    if not 1 <= len(given) <= MOST_LEARNERS_WATCHED:
        raise InputError(f"a replay shows 1 to {MOST_LEARNERS_WATCHED} learners, not {len(given)}")
    check_result_size(world, len(given))
    with paths.paths_from(folder):
        sources = [learner_source(learner, env) for learner in given]

    films, results = [], []
    for label, source in zip(distinct_labels([source.label for source in sources]), sources, strict=True):
        engine = world.start(seeds)
        engine.observers.append(film := world.film(engine))
        results.append(world.result(label, seeds, play_recorded(engine, world.recorder(engine), source.build(), seeds)))
        films.append(film.frames())
    out.parent.mkdir(parents=True, exist_ok=True)
    if out.suffix.lower() == ".gif":
        _write_gif(out, [picture for _, picture in _compose(films, results)])
    else:
        frames = [{"caption": caption, "png": _encoded(picture)} for caption, picture in _compose(films, results)]
        title = f"{' and '.join(result.learner for result in results)}, seed {seed}"
        write_file(out, fill("replay.html", title=title, frames=frames, milliseconds=MILLISECONDS).encode())
    return out


def _compose(films: Sequence[list[Frame]], results: Sequence[Result]) -> Iterator[tuple[str, Image.Image]]:
    chart, cursor_at = _chart(results)
    font, left = ImageFont.load_default(14), PICTURE_SIDE * len(films)
    longest = max(films, key=len)
    for index, clock in enumerate(longest):
        picture = Image.new("RGB", (left + chart.width, HEADER + PICTURE_SIDE), "white")
        pen = ImageDraw.Draw(picture)
        for place, (film, result) in enumerate(zip(films, results, strict=True)):
            frame, middle = film[min(index, len(film) - 1)], (place + 0.5) * PICTURE_SIDE
            picture.paste(frame.draw(), (place * PICTURE_SIDE, HEADER))
            pen.text((middle, 14), result.learner[:56], "black", font, "mm")
            pen.text((middle, 33), frame.caption, "#55606e", font, "mm")
        picture.paste(chart, (left, HEADER))
        pen.line((cursor_at(clock.time) + np.array([left, HEADER])).ravel().tolist(), "black", 2)
        yield clock.caption, picture.quantize(128, Image.Quantize.FASTOCTREE)


def _chart(results: Sequence[Result]) -> tuple[Image.Image, Any]:
    """The leading curve of each run, and a function from a time to the pixel ends of its cursor."""
    name = next(iter(results[0].curves()))
    with panels(1) as (figure, [axes]):
        figure.set(size_inches=(4.2, 4.2), dpi=PICTURE_SIDE / 4.2)
        curves = {result.learner: result.curves()[name][0] for result in results}
        lines = {
            label: draw_band(axes, results[0].times, Estimate(c, c, c), i)
            for i, (label, c) in enumerate(curves.items())
        }
        axes.set(
            xlabel=results[0].time_unit,
            ylabel=results[0].curve_label(name),
            ylim=(0, 1.02 * max(1, np.max([*curves.values()]))),
        )
        add_legend(figure, lines)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
    chart = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    def cursor_at(time: float) -> Any:
        ends = axes.get_xaxis_transform().transform([(time, 0), (time, 1)])
        return ends * [1, -1] + [0, chart.height]

    return chart, cursor_at


def _write_gif(out: Path, pictures: list[Image.Image]) -> None:
    durations = [MILLISECONDS] * (len(pictures) - 1) + [1500]
    with replacing(out) as file:
        pictures[0].save(file, "GIF", save_all=True, append_images=pictures[1:], duration=durations, loop=0)


def _encoded(picture: Image.Image) -> str:
    content = io.BytesIO()
    picture.save(content, "PNG", compress_level=3)
    return b64encode(content.getvalue()).decode()
