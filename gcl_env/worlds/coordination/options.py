"""The coordination world's options, and the checks that they fit together."""

import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np

from gcl_env.chance import Agents, Chance
from gcl_env.core.errors import IdleOption, InputError
from gcl_env.core.kernels.arrays import Floats, Ints
from gcl_env.core.memory import MAX_TABLE_CELLS
from gcl_env.core.options import Configured, option
from gcl_env.networks import NETWORKS, Given, Network
from gcl_env.networks.graph import Graph, check_node_count
from gcl_env.networks.limits import MAX_AGENTS, MAX_EDGES
from gcl_env.worlds.coordination.game_forms import GAMES
from gcl_env.worlds.coordination.model.games import HOW_TO_BOUND, Game
from gcl_env.worlds.coordination.model.params import CHANGEABLE, Params
from gcl_env.worlds.coordination.model.traits import FORMS as TRAIT_FORMS
from gcl_env.worlds.coordination.model.traits import NO_TRAITS, Traits, checked_traits
from gcl_env.worlds.coordination.rules.attachment import ATTACHMENTS, Attachment
from gcl_env.worlds.coordination.rules.events import Event, Schedule, checked_schedule
from gcl_env.worlds.coordination.rules.founders import checked_initial_behavior, dealt, in_node_order, is_labeled
from gcl_env.worlds.coordination.rules.group_games import Lottery, PublicGoods
from gcl_env.worlds.coordination.rules.imitation import IMITATIONS, Imitation
from gcl_env.worlds.coordination.rules.own_rule import OwnRule
from gcl_env.worlds.coordination.rules.rewiring import REWIRINGS, Chosen, LeaveWorst, Rewiring
from gcl_env.worlds.coordination.view.observations import OBSERVATIONS, Observation
from gcl_env.worlds.coordination.view.spec import SocietySpec

MAX_ACTIONS = 100_000
MAX_GENERATIONS = 100_000_000
MOST_BIRTHS = 1_000_000
"""The default cap allows no more than this or `max_edges`. Envs name every agent that it allows in advance."""


class CoordinationOptions(Configured):
    network: Network = option(
        "small_world", "the first graph, drawn anew for each run", read=NETWORKS,
        accepts=f"{', '.join(NETWORKS.kinds)}, a path, a networkx graph, a function from a seed to one, "
        "an adjacency matrix, or a data frame",
    )  # fmt: skip
    weighted: bool = option(False, "keep the weights of a graph or file: a link pays its weight times the payoff")
    game: Game = option(
        "coordination", "what a link pays for each pair of actions", read=GAMES,
        accepts=f"{', '.join(GAMES.kinds)}, a square matrix, two of them for a row and a column player, or a function",
    )  # fmt: skip
    encounters: Literal["all", "pairs"] = option("all", "whether a round is against all neighbors, or in random pairs")
    sees_partner: bool = option(False, "in pairs, agents see whom they will play; there is no inherited round")
    n_actions: int = option(None, "number of actions: 10, or the size of the game", ge=1, le=MAX_ACTIONS)
    max_cycles: int = option(100, "generations in an episode", ge=1, le=MAX_GENERATIONS)
    initial_behavior: Any = option(
        None, "founders' behaviors, instead of a uniform draw", read=lambda given: given,
        accepts="a list with one action for each node, a Series by node, or shares such as {0: 0.9, 1: 0.1}",
    )  # fmt: skip

    reproduction: bool = option(True, "whether agents have children")
    birth_rate: float = option(1.0, "factor on each agent's chance of a child", ge=0)
    mutation_rate: float = option(0.01, "chance that a child's behavior, or a part of a strategy, mutates", ge=0, le=1)
    attachment: Attachment = option("local", "whom a child is linked to", read=ATTACHMENTS)
    max_agents: int | None = option(
        None, "population at which births stop: n + max(n, ceil(4 · birth_rate · max_cycles))",
        ge=1, le=MAX_AGENTS,
    )  # fmt: skip
    max_edges: int = option(1_000_000, "number of edges at which births stop", ge=0, le=MAX_EDGES)

    death_rate: float = option(0.0, "chance that an agent dies at the end of a generation", ge=0, le=1)
    successor: Literal["none", "stranger", "child"] = option("none", "who takes a dead agent's place and links")
    rewiring: Rewiring = option("off", "how agents move their links", read=REWIRINGS)

    imitation: Imitation = option("all_neighbors", "how agents copy their neighbors", read=IMITATIONS)
    imitation_noise: float = option(0.1, "K of the Fermi rule; 0 copies only the better paid", ge=0)
    transmission: Literal["action", "strategy"] = option(
        "action", "what imitation passes on: the action alone, or also the learner and the heritable traits"
    )
    selection_every: int = option(1, "births and imitation happen only every so many generations", ge=1)
    traits: Traits | None = option(None, "numbers that each agent carries", read=checked_traits, accepts=TRAIT_FORMS)
    payoff_memory: Literal["generation", "lifetime"] = option("generation", "how long payoffs add up in E")
    habit: float = option(0.0, "chance of playing one's behavior instead of the action given", ge=0, le=1)
    tremble: float = option(0.0, "chance of playing a uniform action instead of the one given", ge=0, le=1)
    events: Any = option(
        None, "options that change from the start of a generation on", read=lambda given: given,
        accepts="a dict such as {50: {'tremble': 0.1, 'zealots': {'share': 0.2, 'action': 1}}}",
    )  # fmt: skip

    private_labels: bool = option(False, "each agent names the actions through its own secret permutation")
    link_order: Literal["random", "nodes"] = option(
        "random", "order of the links that an agent gains at one moment: drawn from the seed, or by node number"
    )
    label_seed: int | None = option(None, "gives the founders the same private labels in every episode and run", ge=0)
    observation: Observation = option("summary", "what an observation holds", read=OBSERVATIONS)
    edge_index: bool = option(False, "whether views and envs show who is linked to whom, which is not local knowledge")
    roster: Literal["growing", "fixed"] = option("growing", "whether envs list agents from birth, or every slot always")

    def check(self) -> None:
        self._nodes: Sequence[Hashable] | None = None
        if self.weighted:
            self.network = self.network.with_weights()
        if self.n_actions is None and not (self.game.is_matrix or self.game.n_actions):
            raise InputError(f"the game {self.game!r} is a function, so it needs n_actions")
        if self.n_actions is None:
            self.n_actions = self.game.n_actions or 10
        n_agents, n_edges = self.network.expected_size
        self._check_size(n_agents, n_edges)
        if self.initial_behavior is not None:
            self.initial_behavior = self._checked_behavior(n_agents)
        if self.events is not None:
            self.events = checked_schedule(self.events, self)
        if self.network.is_well_mixed and self.encounters != "pairs":
            raise InputError('well_mixed needs encounters="pairs". For everyone against everyone, use complete(n=...)')

        if self.sees_partner and self.encounters != "pairs":
            raise InputError('sees_partner needs encounters="pairs". Against all neighbors, agents see them in links')
        if self.selection_every > self.max_cycles:
            raise InputError(
                f"selection_every={self.selection_every:,} leaves no selection in {self.max_cycles:,} generations"
            )
        params = Params.of(self)
        self.check_params(params)
        self.first_params = params
        for time, event in self.schedule.items():
            params = params.changed(**{name: event[name] for name in CHANGEABLE if name in event})
            try:
                self.check_params(params)
                self.check_has_effect(event, self.idle_options())
            except InputError as error:
                raise InputError(f"events at generation {time}: {error}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        if name in CHANGEABLE and "first_params" in vars(self):
            raise InputError(f"{name} is fixed once an env is built: give events=, or call set_options on its core")
        super().__setattr__(name, value)

    def check_params(self, params: Params) -> None:
        game = params.game
        if game.n_actions not in (None, self.n_actions):
            remedy = f"start with n_actions={game.n_actions}"
            raise InputError(f"n_actions is {self.n_actions}, but the game has {game.n_actions} actions: {remedy}")
        if len(game.by_role) != len(self.game.by_role):
            raise InputError("a game with two roles and a game with one cannot replace each other")
        if len(game.by_role) > 1 and self.encounters != "pairs":
            raise InputError('a game with two roles needs encounters="pairs"')
        if params.rewiring.moves_links and self.network.is_well_mixed:
            raise InputError("well_mixed has no links for rewiring to move")
        if isinstance(game, PublicGoods) and (self.encounters == "pairs" or self.weighted):
            raise InputError("public_goods is played with all neighbors alike: leave out encounters and weighted")
        if isinstance(game, Lottery) and self.weighted:
            raise InputError("lottery pays all links alike: leave out weighted")
        if isinstance(params.rewiring, LeaveWorst) and params.rewiring.moves_links and params.game_range[1] == np.inf:
            raise InputError(f"leave_worst needs to know what a link can pay: {HOW_TO_BOUND}")
        for rule in game, params.imitation, params.rewiring, self.attachment:
            if isinstance(rule, OwnRule):
                rule.check_has_parameters()
        params.imitation.check_fits(self, params)

    def idle_options(self, may_die: bool = False) -> dict[str, str]:
        idle, may_die = {}, may_die or any(self.ever("death_rate"))
        if not self.reproduction:
            idle = dict.fromkeys(["birth_rate", "attachment", "max_edges"], "reproduction is off")
        elif self.network.is_well_mixed:
            idle = dict.fromkeys(["attachment", "max_edges"], "well_mixed has no links")
        has_children = (self.reproduction and any(self.ever("birth_rate"))) or (self.successor == "child" and may_die)
        if not has_children and self.transmission == "action":
            idle["mutation_rate"] = "only children mutate, and none are born. For slips in play, use tremble"
        if not may_die:
            idle["successor"] = "nobody dies, as death_rate is 0"
        if not any(rule.uses_fermi_rule for rule in self.ever("imitation")):
            idle["imitation_noise"] = f"imitation={self.imitation!r} does not use the Fermi rule"
        if not self.private_labels:
            idle["label_seed"] = "private_labels is off"
        return idle

    def switches_off(self, name: str, value: Any) -> bool:
        return (name, value) in (("mutation_rate", 0), ("birth_rate", 0), ("successor", "none"))

    def check_has_effect(self, event: Event, idle: dict[str, str]) -> None:
        for name in event.keys() & idle.keys():
            if not self.switches_off(name, event[name]):
                raise IdleOption(name, idle[name])

    @property
    def schedule(self) -> Schedule:
        return self.events or Schedule()

    def ever(self, name: str) -> list[Any]:
        """Each value that a changeable option has in the course of a run."""
        return [getattr(self, name), *self.schedule.values_of(name)]

    @cached_property
    def spec(self) -> SocietySpec:
        least, most = zip(
            *(self.first_params.changed(game=game).payoff_range for game in self.ever("game")), strict=True
        )
        return SocietySpec(
            n_actions=self.n_actions,
            payoff_range=(least[0], most[0]),
            payoff_unit=self.first_params.unit,
            in_pairs=self.encounters == "pairs",
            has_turnover=any(self.ever("death_rate")) or any(rule.moves_links for rule in self.ever("rewiring")),
            chooses_links=any(isinstance(rule, Chosen) for rule in self.ever("rewiring")),
            _game=self.game,
            _private_labels=self.private_labels,
            _observation=self.observation,
            _payoffs_ever=(min(least), max(most)),
            shows_edges=self.edge_index,
            traits=self.traits or NO_TRAITS,
            sees_partner=self.sees_partner,
            weighted=self.weighted,
            _is_well_mixed=self.network.is_well_mixed,
        )

    @property
    def weights(self) -> Floats:
        """As `Params` has them. A function's graphs may have other weights than its sample."""
        sample = self.network.draw(0).weight if self.weighted else None
        weights = np.ones(1) if sample is None or not len(sample) else np.unique(sample).astype(np.float64)
        return np.append(weights, np.nan) if self.weighted and not isinstance(self.network, Given) else weights

    @property
    def nodes(self) -> Sequence[Hashable]:
        """The labels of the founders' nodes."""
        if self._nodes is None:  # A cached_property's lock and the one around users' code could block each other.
            self._nodes = self.network.draw(0).labels
        return self._nodes

    def agent_cap(self, n_founders: int) -> int:
        if self.max_agents is not None:
            return self.max_agents
        if not self.reproduction:
            return n_founders
        births = math.ceil(min(4 * self.birth_rate * self.max_cycles, max(self.max_edges, MOST_BIRTHS)))
        return min(n_founders + max(n_founders, births), MAX_AGENTS)

    def name_count(self, n_founders: int) -> int:
        """How many agents an episode may come to hold over time. With deaths, more is all but impossible."""
        cap, rate = self.agent_cap(n_founders), max(self.ever("death_rate"))
        if rate == 0 or (self.successor == "none" and not self.reproduction):
            return cap
        deaths = rate * cap * (self.max_cycles - 1)  # Their mean at most, to which eight standard deviations are added.
        return cap + min(math.ceil(deaths + 8 * math.sqrt(deaths) + 20), cap * self.max_cycles, MOST_BIRTHS)

    def draw_graph(self, seed: int) -> Graph:
        graph = self.network.draw(seed)
        self._check_size(graph.n_agents, 0 if self.network.is_well_mixed else graph.n_edges)
        if isinstance(self.initial_behavior, np.ndarray) and len(self.initial_behavior) != graph.n_agents:
            self._checked_behavior(graph.n_agents)
        return graph if self.weighted or graph.weight is None else graph._replace(weight=None)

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
