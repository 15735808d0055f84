"""Remake the tables and pictures of docs/benchmark.md and docs/evolved.md.

python scripts/scoreboard.py scores            every built-in learner on learning-v0
python scripts/scoreboard.py held-out          the same on learning-test-v0
python scripts/scoreboard.py ppo               train PPO, and score it on both suites (needs torch)
python scripts/scoreboard.py ablations         evolved without each of its inputs, and without memory
python scripts/scoreboard.py elsewhere         evolved in worlds of neither suite
python scripts/scoreboard.py replay            evolved beside cascade
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

import gcl_env
from gcl_env.agents.loading import load_registered, registered
from gcl_env.core.errors import InputError
from gcl_env.core.stats.trainings import blocks
from gcl_env.experiments.benchmark.learning_v0 import STILL
from gcl_env.experiments.benchmark.suite import SUITES
from learners.evolved import Evolved, cell
from learners.evolved.senses import ACTION_INPUTS, AGENT_INPUTS

IMAGES = Path(__file__).parents[1] / "docs" / "images"
PICTURED = [*SUITES["learning-v0"].rivals, "fictitious_play"]
ELSEWHERE: dict[str, tuple[str, dict[str, Any]]] = {
    "the paper's world": ("mean_consensus", {"reproduction": True, "imitation": "all_neighbors"}),
    "30 × 30 torus": ("mean_consensus", {"network": "lattice(side=30)", "n_actions": 5}),
    "ring of 500": ("mean_consensus", {"network": "small_world(n=500, k=4, p=0)", "n_actions": 5}),
    "tree of 500": ("mean_consensus", {"network": "scale_free(n=500, m=1)", "n_actions": 5}),
    "50 actions": ("mean_consensus", {"network": "small_world(n=100, k=6, p=0.3)", "n_actions": 50}),
    "1,000 generations": ("final_consensus", {"network": "lattice(side=12)", "n_actions": 5, "max_cycles": 1000}),
    "tremble=0.3": ("mean_consensus", {"n_actions": 5, "tremble": 0.3}),
    "crossing, in pairs": ("payoff", {"network": "well_mixed(n=200)", "encounters": "pairs", "game": "crossing"}),
    "snowdrift": ("payoff", {"game": "snowdrift"}),
    "prisoner's dilemma": ("payoff", {"game": "prisoners_dilemma"}),
}  # fmt: skip


def built_in() -> list[str]:
    plays = [name for name in registered() if "coordination" in load_registered(name).envs]
    return [name for name in plays if name != "mixed"]


def show(rows: Any, headers: list[str]) -> None:
    print(tabulate(rows, headers, "github", disable_numparse=True), end="\n\n")


def show_scores(scores: pd.DataFrame) -> None:
    rows = []
    for learner, own in scores.groupby("learner", sort=False):
        overall, *tasks = own.itertuples()
        interval = "" if np.isnan(overall.low) else f" [{overall.low:z.3f}, {overall.high:z.3f}]"
        cells = ["–" if task.refusal else f"{task.score:z.2f}" for task in tasks]
        rows.append([f"`{learner}`", f"**{overall.score:.3f}**{interval}", *cells])
    show(rows, ["learner", *scores["task"].unique()])


def scoreboard(suite: str, **sampling: Any) -> Any:
    board = gcl_env.compare(built_in(), suite=suite, **sampling)
    show_scores(board.scores)
    tasks = board.scores[board.scores["task"] != "overall"]
    print(f"Digest {SUITES[suite].digest}. The widest task's interval is ±{(tasks.high - tasks.low).max() / 2:.2f}.")
    tests = board.score_differences.query("learner == 'evolved' and verdict != 'better'")
    show(tests[["task", "other", "difference", "verdict"]].round(3).to_numpy(), ["evolved on", "against", "gap", ""])
    return board


def ppo(steps: int, trainings: int, models: Path | None, **sampling: Any) -> pd.DataFrame:
    """Print the rows of both suites, and return the scores on learning-v0. Training k has the seed k."""
    from suite_ppo import trained

    methods = {
        name: [trained(recurrent, seed, steps, models) for seed in range(trainings)]
        for name, recurrent in [("recurrent PPO", True), ("feed-forward PPO", False)]
    }
    boards = {suite: gcl_env.compare(methods, suite=suite, baseline=False, **sampling) for suite in SUITES}
    for suite, board in boards.items():
        print(f"On {suite}:", end="\n\n")
        show_scores(board.scores)
        rows = [[name, *(range_over(trainings, each[name]) for each in board.run_scores.values())] for name in methods]
        show(rows, ["worst and best training", *board.run_scores])
    return boards["learning-v0"].scores


def range_over(trainings: int, scores: np.ndarray) -> str:
    means = [scores[block].mean() for block in blocks(len(scores), trainings)]
    return f"{min(means):z.2f} to {max(means):z.2f}"


def picture(*tables: pd.DataFrame) -> None:
    from gcl_env.experiments.study.report.scores import score_chart
    from gcl_env.plotting.figures import draw

    scores = pd.concat(tables)
    overall = scores[scores["task"] == "overall"].sort_values("score", ascending=False)
    ranked = pd.concat(scores[scores["learner"] == learner] for learner in overall["learner"])
    (IMAGES / "scoreboard.png").write_bytes(draw(score_chart(ranked)).to_bytes("png", 110))


def ablated() -> Iterator[tuple[str, Any]]:
    """An input is removed by zeroing all weights that it has."""
    whole = np.array(Evolved().weights).reshape(cell.N_ROWS, -1)

    def without(*places: Any) -> Evolved:
        weights = whole.copy()
        for place in places:
            weights[place] = 0
        return Evolved(weights=weights.ravel())

    yield from {"evolved": "evolved", "starter": "evolved(weights=starter)"}.items()
    yield "no hidden numbers", without(slice(cell.ATTENTION_BY_AGENT))
    for i, name in enumerate(ACTION_INPUTS):
        attention = slice(cell.ATTENTION_BY_AGENT, cell.READOUT), i
        yield f"no {name}", without(cell.GATE_BY_ACTION + i, cell.PROPOSAL_BY_ACTION + i, attention)
    for i, name in list(enumerate(AGENT_INPUTS))[1:]:
        rows = cell.GATE_BY_AGENT + i, cell.PROPOSAL_BY_AGENT + i, cell.ATTENTION_BY_AGENT + i
        yield f"no {name}", without(*rows, (cell.LEAVE_BY_AGENT, i))


def elsewhere(**sampling: Any) -> None:
    def mean(learner: str, measure: str, options: dict[str, Any]) -> str:
        try:
            return f"{gcl_env.run(learner, **sampling, **STILL | options).measures()[measure].mean():.3f}"
        except InputError:
            return "–"

    learners = SUITES["learning-v0"].rivals
    rows = [[name, world[0], *(mean(each, *world) for each in learners)] for name, world in ELSEWHERE.items()]
    show(rows, ["world", "measure", *(f"`{each}`" for each in learners)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=["scores", "held-out", "ppo", "ablations", "elsewhere", "replay"])
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--steps", type=int, default=7_000_000, help="agent-steps in each training of PPO")
    parser.add_argument("--trainings", type=int, default=5, help="of each kind of PPO; they share the runs")
    parser.add_argument("--models", type=Path, help="a folder in which PPO's weights are kept, and found again")
    parts = (sampling := vars(parser.parse_args())).pop("parts")
    training = {key: sampling.pop(key) for key in ("steps", "trainings", "models")}
    if "ppo" in parts and not 1 <= training["trainings"] <= sampling["runs"]:
        parser.error("--trainings must be from 1 to --runs")
    of_ppo = [ppo(**training, **sampling)] if "ppo" in parts else []
    if "scores" in parts:
        scores = scoreboard("learning-v0", **sampling).scores
        picture(scores[scores["learner"].isin(PICTURED)], *of_ppo)
    if "held-out" in parts:
        scoreboard("learning-test-v0", **sampling)
    if "ablations" in parts:
        show_scores(gcl_env.compare(dict(ablated()), suite="learning-v0", baseline=False, **sampling).scores)
    if "elsewhere" in parts:
        elsewhere(**sampling)
    if "replay" in parts:
        world = STILL | {"network": "lattice(side=12)", "n_actions": 5, "tremble": 0.05, "max_cycles": 70}
        gcl_env.watch(["evolved", "cascade"], seed=0, out=IMAGES / "evolved.gif", **world)


if __name__ == "__main__":
    main()
