"""The coordination world's options."""

import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from gcl_env.chance import Agents, Chance
from gcl_env.config.errors import InputError
from gcl_env.config.options import option
from gcl_env.coordination.model.games import GAMES, Game
from gcl_env.coordination.output.recording import RecordedSocieties, action_type
from gcl_env.coordination.output.result import CoordinationResult
from gcl_env.coordination.rules.attachment import ATTACHMENTS, Attachment
from gcl_env.coordination.rules.founders import checked_initial_behavior, dealt, in_node_order, is_labeled
from gcl_env.coordination.rules.imitation.neighbors import IMITATIONS, Imitation
from gcl_env.coordination.view.observations import OBSERVATIONS, Observation
from gcl_env.core.result import NODE_LABELS, Records, Result
from gcl_env.core.world import Film, World
from gcl_env.kernels.arrays import Ints
from gcl_env.networks import NETWORKS, Given, Network
from gcl_env.networks.graph import Graph, check_node_count
from gcl_env.networks.limits import MAX_ACTIONS, MAX_AGENTS, MAX_EDGES, MAX_GENERATIONS, MAX_TABLE_CELLS

BATCH_CELLS = 120_000
"""Agents plus links in a batch: enough to hide Python's cost per step, few enough to stay in cache."""

MOST_BIRTHS = 1_000_000
"""The default cap allows no more than this or `max_edges`. Envs name every agent that it allows in advance."""

NORMS = {
    "paper": "small_world(n=100, k=12, p=0.8)",
    "hubs": "scale_free(n=500, m=3)",
    "communities": "communities(groups=5, size=40, p_in=0.3, p_out=0.01)",
    "ring": "small_world(n=100, k=4, p=0)",
    "tree": "scale_free(n=100, m=1)",
    "lattice": "lattice(side=20, neighbors=4)",
    "clustered": "small_world(n=500, k=6, p=0.05)",
}


class Coordination(World):
    """A game on a growing network, with reproduction and imitation."""

    result_class = CoordinationResult
    default_learner = "collective_q"
    baseline = "follower"
    small: ClassVar = {"network": "small_world(n=24, k=4, p=0.3)", "max_cycles": 40}
    suites: ClassVar = {"norms": {scenario: {"network": network} for scenario, network in NORMS.items()}}

    network: Network = option(
        "small_world", "the first graph, drawn anew for each run", read=NETWORKS,
        accepts=f"{', '.join(NETWORKS.kinds)}, a path, a networkx graph, a function from a seed to one, "
        "or a sparse matrix",
    )  # fmt: skip
    game: Game = option(
        "coordination", "what a link pays for each pair of actions", read=GAMES,
        accepts=f"{', '.join(GAMES.kinds)}, or a square matrix",
    )  # fmt: skip
    n_actions: int = option(None, "number of actions: 10, or the size of the game", ge=1, le=MAX_ACTIONS)
    max_cycles: int = option(100, "generations in an episode", ge=1, le=MAX_GENERATIONS)
    initial_behavior: Any = option(
        None, "founders' behaviors, instead of a uniform draw", read=lambda given: given,
        accepts="a list with one action for each node, a Series by node, or shares such as {0: 0.9, 1: 0.1}",
    )  # fmt: skip

    reproduction: bool = option(True, "whether agents have children")
    birth_rate: float = option(1.0, "factor on each agent's chance of a child", ge=0)
    mutation_rate: float = option(0.01, "chance that a child has a uniform behavior", ge=0, le=1)
    attachment: Attachment = option("local", "whom a child is linked to", read=ATTACHMENTS)
    max_agents: int | None = option(
        None, "population at which births stop: n + max(n, ceil(4 · birth_rate · max_cycles))",
        ge=1, le=MAX_AGENTS,
    )  # fmt: skip
    max_edges: int = option(1_000_000, "number of edges at which births stop", ge=0, le=MAX_EDGES)

    imitation: Imitation = option("all_neighbors", "how agents copy their neighbors", read=IMITATIONS)
    imitation_noise: float = option(0.1, "K of the Fermi rule; 0 copies only the better paid", ge=0)
    payoff_memory: Literal["generation", "lifetime"] = option("generation", "how long payoffs add up in E")
    habit: float = option(0.0, "chance of playing one's behavior instead of the action given", ge=0, le=1)

    private_labels: bool = option(False, "each agent names the actions through its own secret permutation")
    observation: Observation = option("summary", "what an observation holds", read=OBSERVATIONS)
    roster: Literal["growing", "fixed"] = option("growing", "whether envs list agents from birth, or every slot always")
    record_nodes: bool = option(None, "keep each node's last action in the results: on for your own graph or file")

    def check(self) -> None:
        if self.n_actions is None:
            self.n_actions = self.game.n_actions or 10
        if self.game.n_actions not in (None, self.n_actions):
            raise InputError(f"n_actions is {self.n_actions}, but the game has {self.game.n_actions} actions")
        n_agents, n_edges = self.network.expected_size
        self._check_size(n_agents, n_edges)
        if self.initial_behavior is not None:
            self.initial_behavior = self._checked_behavior(n_agents)
        if self.record_nodes is None:
            self.record_nodes = isinstance(self.network, Given)

    def idle_options(self) -> dict[str, str]:
        if self.mutation_rate and not self.reproduction:
            return {"mutation_rate": "only children mutate, and reproduction is off"}
        return {}

    @cached_property
    def nodes(self) -> Sequence[Hashable]:
        """The labels of the nodes that `record_nodes` follows."""
        return self.network.draw(0).labels

    def agent_cap(self, n_founders: int) -> int:
        if self.max_agents is not None:
            return self.max_agents
        if not self.reproduction:
            return n_founders
        births = math.ceil(min(4 * self.birth_rate * self.max_cycles, max(self.max_edges, MOST_BIRTHS)))
        return min(n_founders + max(n_founders, births), MAX_AGENTS)

    def draw_graph(self, seed: int) -> Graph:
        graph = self.network.draw(seed)
        self._check_size(graph.n_agents, graph.n_edges)
        if isinstance(self.initial_behavior, np.ndarray) and len(self.initial_behavior) != graph.n_agents:
            self._checked_behavior(graph.n_agents)
        return graph

    def first_behavior(self, founders: Agents, nodes: Sequence[Sequence[Hashable]], chance: Chance) -> Ints:
        if self.initial_behavior is None:
            return chance.integers(founders, "behavior", self.n_actions)
        if isinstance(self.initial_behavior, dict):
            return dealt(self.initial_behavior, founders, chance)
        if is_labeled(self.initial_behavior):
            series = self.initial_behavior
            each = (series if labels is self.nodes else in_node_order(series, labels) for labels in nodes)
            return np.concatenate([actions.to_numpy() for actions in each])
        return self.initial_behavior[founders.number]

    def check_batch(self, runs: int) -> None:
        n_agents, n_edges = self.network.expected_size
        if runs * n_agents > MAX_AGENTS or runs * n_edges > MAX_EDGES:
            raise InputError(
                f"{runs:,} societies of this size pass the limits for one batch, {MAX_AGENTS:,} agents "
                f"and {MAX_EDGES:,} edges: give fewer seeds at a time"
            )

    def _check_size(self, n_agents: int, n_edges: int) -> None:
        check_node_count(n_agents)
        if n_edges > MAX_EDGES:
            raise InputError(f"the network has {n_edges:,} edges; the limit is {MAX_EDGES:,}")
        if self.reproduction and n_edges > self.max_edges:
            raise InputError(
                f"the network has {n_edges:,} edges, more than max_edges={self.max_edges:,}: "
                "raise max_edges or turn reproduction off"
            )
        if self.agent_cap(n_agents) < n_agents:
            raise InputError(f"max_agents must be at least the network's {n_agents:,} nodes, not {self.max_agents}")
        if self.private_labels and 2 * n_agents * self.n_actions > MAX_TABLE_CELLS:
            raise InputError(
                f"private_labels for {n_agents:,} agents and {self.n_actions:,} actions pass the limit "
                f"of {MAX_TABLE_CELLS // 2:,} for their product"
            )

    def _checked_behavior(self, n_agents: int) -> Any:
        given = self.initial_behavior
        try:
            if is_labeled(given):
                given = in_node_order(given, self.nodes)
            checked = checked_initial_behavior(given, n_agents, self.n_actions, self.game.action_names)
            return type(given)(checked, given.index) if is_labeled(given) else checked
        except InputError as error:
            raise type(error)(f"initial_behavior: {error}") from None

    # How the runner plays this world.

    def start(self, seeds: Sequence[int]) -> RecordedSocieties:
        return RecordedSocieties(self, seeds)

    def film(self, batch: RecordedSocieties) -> Film:
        from gcl_env.coordination.output.drawing import SocietyFilm

        return SocietyFilm(batch)

    @property
    def headline(self) -> list[str]:
        if self.game.about_consensus:
            return [*CoordinationResult.consensus_measures, "payoff", "population"]
        actions = self.game.action_names or range(min(self.n_actions, 10))
        return ["payoff", *(f"share_{action}" for action in actions), "population", "regions"]

    def result(self, learner: str, seeds: Sequence[int], records: Records) -> Result:
        labels = {NODE_LABELS: np.fromiter(self.nodes, object)} if self.record_nodes else {}
        return super().result(learner, seeds, records | labels)

    def fair_options(self) -> dict[str, Any]:
        return {"private_labels": self.game.treats_actions_alike(self.n_actions)}

    @property
    def batch_size(self) -> int:
        by_records = 50_000_000 // self.bytes_per_run
        return max(1, min(BATCH_CELLS * 50 // (self._cells * max(50, self.n_actions)), by_records, 1024))

    @property
    def bytes_per_run(self) -> int:
        by_node = self.record_nodes * self.network.expected_size[0] * action_type(self.n_actions).itemsize
        return self.max_cycles * (4 * self.n_actions + 8) + by_node

    @property
    def _cells(self) -> int:
        """Agents plus links, about halfway through a run."""
        n_agents, n_edges = self.network.expected_size
        births = min(self.birth_rate * self.max_cycles / 2, self.agent_cap(n_agents) - n_agents)
        return round((n_agents + 2 * n_edges) * (1 + births * self.reproduction / n_agents))
