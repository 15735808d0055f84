"""Remake the tables and pictures of docs/benchmark.md.

python scripts/scoreboard.py scores       the built-in learners and PPO on both suites (needs torch and sb3-contrib)
python scripts/scoreboard.py train        only train PPO, and keep the policies in --models
python scripts/scoreboard.py ablations    evolved without each of its inputs, and without memory
python scripts/scoreboard.py elsewhere    the leaders in worlds of neither suite
python scripts/scoreboard.py scales       the floors of the suites, and their ceilings among zealots
python scripts/scoreboard.py replay       evolved beside collective_q
"""

import argparse
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import networkx as nx
import numpy as np
import pandas as pd
from tabulate import tabulate

import gcl_env
from gcl_env import coordination_v0
from gcl_env.agents.loading import built_in_learners, learner_source
from gcl_env.core.errors import InputError
from gcl_env.core.stats.trainings import blocks
from gcl_env.experiments.benchmark.arena import Arena
from gcl_env.experiments.benchmark.learning_v0 import STILL
from gcl_env.experiments.benchmark.learning_v1 import UNEQUAL_PAYS
from gcl_env.experiments.benchmark.suite import SUITES
from learners.evolved import Evolved, cell
from learners.evolved.weights import ACTION_INPUTS, AGENT_INPUTS, attention_at

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SCORED = "learning-v1", "learning-test-v1"
N_TRAININGS = 5
PICTURED = ["evolved", "designed", "symmetric PPO", "stock PPO", "naming_game", "collective_q"]
LEADERS = ["evolved", "evolved(weights=v1)", "designed", "cascade", "naming_game", "collective_q"]
FOUR_COLORS = {"game": UNEQUAL_PAYS, "n_actions": 4}
ELSEWHERE: dict[str, tuple[str, dict[str, Any]]] = {
    "the paper's world": ("mean_consensus", {"reproduction": True, "imitation": "all_neighbors"}),
    "30 × 30 torus": ("mean_consensus", {"network": "lattice(side=30)", "n_actions": 5}),
    "ring of 500": ("mean_consensus", {"network": "small_world(n=500, k=4, p=0)", "n_actions": 5}),
    "tree of 500": ("mean_consensus", {"network": "scale_free(n=500, m=1)", "n_actions": 5}),
    "cliques, 5% random": ("mean_consensus", {"network": "communities(groups=5, size=20, p_in=1, p_out=0.003)"}),
    "4 colors, 8 neighbors": ("payoff", {"network": "lattice(side=12, neighbors=8)"} | FOUR_COLORS),
    "50 actions": ("mean_consensus", {"network": "small_world(n=100, k=6, p=0.3)", "n_actions": 50}),
    "tremble=0.3": ("mean_consensus", {"n_actions": 5, "tremble": 0.3}),
    "snowdrift": ("payoff", {"game": "snowdrift"}),
}  # fmt: skip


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


def trainings(models: Path) -> dict[str, list[gcl_env.Policy]]:
    """Training k has the seed k. Each budget is about a minute of one core."""
    import symmetric_ppo
    import torch
    from examples import suite_ppo

    torch.set_num_threads(1)
    methods = {
        "symmetric PPO": partial(symmetric_ppo.trained, budget=7_000_000),
        "stock PPO": partial(suite_ppo.trained, False, steps=8_000_000),
        "stock RecurrentPPO": partial(suite_ppo.trained, True, steps=3_000_000),
    }
    models.mkdir(parents=True, exist_ok=True)

    def policy(name: str, seed: int) -> gcl_env.Policy:
        if not (path := models / f"{name} {seed}.pickle").exists():
            start = time.process_time()
            path.write_bytes(cloudpickle.dumps(methods[name](seed)))
            print(f"Trained {path.stem} in {time.process_time() - start:.0f} s of CPU time.", flush=True)
        return cloudpickle.loads(path.read_bytes())

    return {name: [policy(name, seed) for seed in range(N_TRAININGS)] for name in methods}


def scores(models: Path, **sampling: Any) -> None:
    trained = trainings(models)
    names = [name for name, kind in built_in_learners() if "coordination" in kind.envs and name != "mixed"]
    learners = {name: name for name in [*names, "evolved(weights=v1)", "evolved(weights=starter)"]} | trained
    for suite in SCORED:
        board = gcl_env.compare(learners, suite=suite, **sampling)
        print(f"On {suite}, digest {SUITES[suite].digest}:", end="\n\n")
        show_scores(board.scores)
        tests = board.score_differences.query("learner == 'evolved' and (difference < 0 or task == 'overall')")
        show(
            tests[["task", "other", "difference", "verdict"]].round(3).to_numpy(), ["evolved on", "against", "gap", ""]
        )
        rows = [
            [name, *(range_over(N_TRAININGS, each[name]) for each in board.run_scores.values())] for name in trained
        ]
        show(rows, ["worst and best training", *board.run_scores])
        if not SUITES[suite].is_held_out:
            picture(board.scores[board.scores["learner"].isin(PICTURED)])


def range_over(trainings: int, scores: np.ndarray) -> str:
    means = [scores[block].mean() for block in blocks(len(scores), trainings)]
    return f"{min(means):z.2f} to {max(means):z.2f}"


def picture(scores: pd.DataFrame) -> None:
    from gcl_env.experiments.study.report.scores import score_chart
    from gcl_env.plotting.figures import draw

    (IMAGES / "scoreboard.png").write_bytes(draw(score_chart(scores)).to_bytes("png", 110))


def ablated() -> Iterator[tuple[str, Any]]:
    """An input is removed by zeroing all weights that it has."""
    whole = np.array(Evolved().weights).reshape(cell.N_ROWS, -1)

    def without(*places: Any) -> Evolved:
        weights = whole.copy()
        for place in places:
            weights[place] = 0
        return Evolved(weights=weights.ravel())

    def rows(first_bank: int, second_bank: int, place: int) -> int:
        return first_bank + place if place < cell.WIDTH else second_bank + place - cell.WIDTH

    yield "evolved", "evolved"
    yield (
        "no hidden numbers",
        without(slice(cell.ATTENTION_BY_AGENT), slice(cell.GATE_BY_ACTION_2, cell.ATTENTION_BY_AGENT_2)),
    )
    for i, name in enumerate(ACTION_INPUTS):
        gate = rows(cell.GATE_BY_ACTION, cell.GATE_BY_ACTION_2, i)
        proposal = rows(cell.PROPOSAL_BY_ACTION, cell.PROPOSAL_BY_ACTION_2, i)
        pool = cell.ATTENTION_BY_POOL if i < cell.WIDTH else cell.ATTENTION_2_BY_POOL
        attention = [attention_at(context, name) for context in AGENT_INPUTS]
        yield f"no {name}", without(gate, proposal, *attention, (slice(pool, pool + cell.WIDTH), i % cell.WIDTH))
    for i, name in list(enumerate(AGENT_INPUTS))[1:]:
        gate = rows(cell.GATE_BY_AGENT, cell.GATE_BY_AGENT_2, i)
        proposal = rows(cell.PROPOSAL_BY_AGENT, cell.PROPOSAL_BY_AGENT_2, i)
        yield f"no {name}", without(gate, proposal, *(attention_at(name, each) for each in ACTION_INPUTS))


def elsewhere(**sampling: Any) -> None:
    def mean(learner: str, world: str) -> str:
        measure, options = ELSEWHERE[world]
        society = f"mixed(learners=[{learner}, random], shares=[0.95, 0.05])" if "random" in world else learner
        try:
            return f"{gcl_env.run(society, **sampling, **STILL | options).measures()[measure].mean():.2f}"
        except InputError:
            return "–"

    rows = [[world, ELSEWHERE[world][0], *(mean(each, world) for each in LEADERS)] for world in ELSEWHERE]
    show(rows, ["world", "measure", *(f"`{each}`" for each in LEADERS)])


def scales(runs: int) -> None:
    """Each floor as random play gets it, and the best that fixed actions can earn among zealots."""
    rows = []
    for suite in SCORED:
        for name, arena in SUITES[suite].arenas.items():
            result = gcl_env.run(arena.society(learner_source("random")), runs=runs, seed=12345, **arena.options)
            has_zealots = any(other.startswith("zealot") for other in arena.others)
            best = f"{np.mean([best_among_zealots(arena, seed) for seed in range(200)]):.3f}" if has_zealots else ""
            rows.append(
                [
                    suite,
                    name,
                    f"{arena.floor:.3f}",
                    f"{result.measures()[arena.measure].mean():.3f}",
                    f"{arena.ceiling:.3f}",
                    best,
                ]
            )
    show(rows, ["suite", "arena", "floor", "measured", "ceiling", "worked out"])


def best_among_zealots(arena: Arena, seed: int) -> float:
    """The highest mean pay if each of the learner's agents keeps to action 0 or 1. That is a minimum cut."""
    env = coordination_v0.array_env(**arena.options)
    env.reset([seed])
    arena.society(learner_source("random")).build().seat(env)
    state, tremble = env.state, arena.options.get("tremble", 0)
    game = state.params.payoffs.matrix
    plays = (1 - tremble) * np.eye(len(game))[:2] + tremble / len(game)
    together, against_zealot = plays @ game @ plays.T, plays @ game
    both = together + together.T
    graph, earned = nx.DiGraph(), np.zeros((state.n_agents, 2))
    for agent, other in zip(state.owner.tolist(), state.neighbor.tolist(), strict=True):
        if state.group[agent] == 0 and state.group[other] > 0:
            earned[agent] += against_zealot[:, state.fixed_action[other]]
        elif state.group[agent] == 0:
            earned[agent] += both.diagonal() / 2
            graph.add_edge(agent, other, capacity=max(both.trace() / 2 - both[0, 1], 0))
    for agent, (first, second) in enumerate(earned):
        graph.add_edge("first", agent, capacity=max(first - second, 0))
        graph.add_edge(agent, "second", capacity=max(second - first, 0))
    return (earned.max(axis=1).sum() - nx.minimum_cut_value(graph, "first", "second")) / state.degree[
        state.group == 0
    ].sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=["scores", "train", "ablations", "elsewhere", "scales", "replay"])
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--models", type=Path, default=Path("build/models"), help="where PPO's policies are kept")
    parts, models = map((sampling := vars(parser.parse_args())).pop, ("parts", "models"))
    if "train" in parts:
        trainings(models)
    if "scores" in parts:
        scores(models, **sampling)
    if "ablations" in parts:
        show_scores(gcl_env.compare(dict(ablated()), suite=SCORED[0], baseline=False, **sampling).scores)
    if "elsewhere" in parts:
        elsewhere(**sampling)
    if "scales" in parts:
        scales(sampling["runs"])
    if "replay" in parts:
        world = STILL | {"network": "lattice(side=12)", "n_actions": 5, "max_cycles": 60}
        gcl_env.watch(["evolved", "collective_q"], seed=0, out=IMAGES / "evolved.gif", **world)


if __name__ == "__main__":
    main()
