"""A user's class for one agent, plain and compiled, beside the built-in learner that does the same work."""

import time
from collections import defaultdict
from typing import Any

import numpy as np
from timing import Section, figure, paper_graph

import gcl_env
from gcl_env.networks import NETWORKS


@gcl_env.compiled
class Majority:
    counts = gcl_env.per_action()

    def act(self, me: Any) -> Any:
        self.counts = 0
        for link in me.links:
            self.counts[link.behavior] += 1
        best = self.counts.argmax()
        return me.behavior if self.counts[me.behavior] == self.counts[best] else best


@gcl_env.compiled
class OwnQ:
    q = gcl_env.per_action()

    def act(self, me: Any) -> Any:
        if self.rng.random() < 0.1:
            return self.rng.integers(me.n_actions)
        best = self.q.argmax()
        return me.behavior if self.q[me.behavior] == self.q[best] else best

    def learn(self, me: Any) -> None:
        self.q[me.played] += 0.1 * (me.reward / max(me.games_played, 1) - self.q[me.played])


@gcl_env.compiled
class LinkQ:
    q = gcl_env.per_link(gcl_env.per_action())
    votes = gcl_env.per_action()

    def act(self, me: Any) -> Any:
        self.votes = 0
        for link in me.links:
            best = self.q[link].argmax()
            if self.rng.random() < 0.1 / me.generation:
                best = self.rng.integers(me.n_actions)
            elif self.q[link, me.behavior] == self.q[link, best]:
                best = me.behavior
            self.votes[best] += 1
        return self.votes.argmax()

    def learn(self, me: Any) -> None:
        for link in me.links:
            if link.played is not None:
                self.q[link, me.played] += 0.1 * (link.reward - self.q[link, me.played])


@gcl_env.compiled
class SoftmaxQ:
    def __init__(self, n_actions: int) -> None:
        self.q: Any = defaultdict(lambda: np.zeros(n_actions))

    def act(self, me: Any) -> Any:
        self.state = me.behavior, me.reward > 0
        weights = np.exp(self.q[self.state] / 0.1)
        return self.rng.choice(me.n_actions, p=weights / weights.sum())

    def learn(self, me: Any) -> None:
        q = self.q[self.state]
        q[me.played] += 0.1 * (me.reward / max(me.games_played, 1) - q[me.played])


ALIKE = {Majority: "local_majority", OwnQ: "independent_q", SoftmaxQ: "independent_q", LinkQ: "collective_q"}


def _nanoseconds(learner: Any, agents: int, runs: int, **options: Any) -> float:
    """CPU time per link end and generation, the best of a few calls after one that compiles."""
    options |= {"network": NETWORKS(paper_graph(agents)), "workers": 1, "progress": False}
    gcl_env.run(learner, runs=1, **options | {"max_cycles": 2})
    times = []
    for seed in range(3):
        began = time.process_time()
        result = gcl_env.run(learner, runs=runs, seed=seed, **options)
        times.append((time.process_time() - began) / (12 * result.population.sum()))
    return 1e9 * min(times)


def own_learners() -> Section:
    rows = []
    for kind, built_in in ALIKE.items():
        for agents, runs, plain_cycles in (100, 100, 100), (10_000, 1, 25):
            plain = _nanoseconds(type("Plain", (kind,), {}), agents, 1, max_cycles=plain_cycles)
            compiled, ours = (_nanoseconds(learner, agents, runs) for learner in (kind, built_in))
            figures = map(figure, [plain, compiled, ours, plain / compiled, compiled / ours])
            rows.append([f"`{kind.__name__}`", f"`{built_in}`", f"{agents:,}", *figures])
    method = """\
Nanoseconds of CPU time per link end and generation for whole runs, the world's own work included. Each class in
`scripts/benchmarks/own_learners.py` does the work of a built-in learner, with a simpler rule for ties. `SoftmaxQ`
adds a dict of states and NumPy's functions. With 10,000 agents the plain class plays only 25 generations."""
    headers = ["class", "like", "agents", "plain", "compiled", "built-in", "plain / compiled", "compiled / built-in"]
    remarks = """\
The built-in `local_majority` and `collective_q` skip work on agents who already agree, which a compiled class does not.
That counts most in small societies, as they agree soonest."""
    return Section("Your own learner", method, headers, rows, remarks)
