"""`watch`: one run of each learner, side by side with their curves, as a page or a GIF."""

from base64 import b64encode
from html import escape
from pathlib import Path
from typing import Any

from gcl_env.agents.loading import distinct_labels, learner_source
from gcl_env.agents.loop import play_recorded
from gcl_env.agents.replay_check import checked
from gcl_env.core import paths
from gcl_env.core.atomic_files import write_file
from gcl_env.core.errors import InputError
from gcl_env.core.seeds import checked_seed
from gcl_env.core.world import DEFAULT_WORLD, MOST_LEARNERS_WATCHED, world_class
from gcl_env.plotting.replay.page import replay_page
from gcl_env.plotting.replay.recorded_run import RecordedRun, command_of


class Replay(type(Path())):  # type: ignore[misc]  # Path itself can be subclassed only from Python 3.12 on.
    """The path of a replay, which a notebook shows inline."""

    def _repr_html_(self) -> str | None:
        if not self.is_file() or self.suffix.lower() not in (".gif", ".html"):  # Such as its `parent`.
            return None
        if self.suffix.lower() == ".gif":
            return f'<img alt="replay" src="data:image/gif;base64,{b64encode(self.read_bytes()).decode()}">'
        frame = 'sandbox="allow-scripts allow-downloads" style="width: 100%; height: 780px; border: 0"'
        return f'<iframe title="replay" {frame} srcdoc="{escape(self.read_text("utf-8"))}"></iframe>'


def watch(
    learners: Any = None,
    out: str | Path = "replay.html",
    *,
    env: str = DEFAULT_WORLD,
    seed: int = 0,
    paths_from: str | Path = ".",
    **options: Any,
) -> Replay:
    """Write a replay of one run, and return its path. A notebook shows the result inline.

    Args:
        learners: One learner, or a list of learners that play the same start side by side.
        out: The file to write, which is an `.html` page or a `.gif`.
        env: The name of the world.
        seed: The run's own seed. `result.seeds[r]` replays run r of a result.
        paths_from: The folder from which relative paths in the learners and options start.
        **options: The options of the world.
    """
    out, seeds, folder = Path(out).expanduser(), [checked_seed(seed)], Path(paths_from).expanduser()
    with paths.paths_from(folder):
        world = world_class(env)(**options)
    given = learners if isinstance(learners, list | tuple) else [learners or world.default_learner]
    if out.suffix.lower() not in (".gif", ".html"):
        raise InputError(f"a replay is written as .gif or .html, not as {out.name!r}")
    if not 1 <= len(given) <= MOST_LEARNERS_WATCHED:
        raise InputError(f"a replay shows 1 to {MOST_LEARNERS_WATCHED} learners, not {len(given)}")
    world.check_result_size(len(given))
    with paths.paths_from(folder):
        sources = [learner_source(learner, env) for learner in given]

    runs = []
    for label, source in zip(distinct_labels([source.label for source in sources]), sources, strict=True):
        with checked(world, source, seeds) as start:
            world.check_fits(source)
            engine = world.start(seeds)
            recorder = world.recorder(engine)
            engine.observers.append(frames := world.frame_recorder(engine))
            if start:
                start.follow(engine, recorder)
            records = play_recorded(engine, recorder, source.build(), seeds)
        runs.append(RecordedRun(frames, world.result(label, seeds, records)))
    out.parent.mkdir(parents=True, exist_ok=True)
    if out.suffix.lower() == ".gif":
        from gcl_env.plotting.replay.gif import write_gif  # Only this needs Matplotlib, which is slow to import.

        write_gif(out, runs)
    else:
        write_file(out, replay_page(world, runs, command_of(world, sources, seeds[0])).encode())
    return Replay(out)
