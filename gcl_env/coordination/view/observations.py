"""Observations: the view as one fixed-size float32 row for each agent."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from gcl_env.config.errors import InputError
from gcl_env.config.options import Catalog, Configured, option
from gcl_env.coordination.view.population import SocietyView
from gcl_env.coordination.view.spec import SocietySpec
from gcl_env.kernels.arrays import NONE, Floats, Ints, at, links_of
from gcl_env.kernels.compiling import inlined, kernel
from gcl_env.networks.limits import MAX_AGENTS

ALIVE, RECENCY, SOLITUDE, REWARD, PAYOFF, N_SCALARS = range(6)
"""The columns that come before the blocks with one column for each action."""
LINKED, LINK_SOLITUDE, LINK_REWARD, LINK_PAYOFF, N_LINK_SCALARS = range(5)
"""The same for the part of a row that describes one link."""
MAX_WIDTH = 10_000_000


class Observation(Configured, ABC):
    """In a game with two roles, a last column holds the agent's role in the coming round."""

    n_links_shown = 0

    @abstractmethod
    def space(self, spec: SocietySpec) -> Box: ...

    @abstractmethod
    def fill(self, rows: Floats, places: Ints, view: SocietyView) -> None:
        """Write the observation of agent i into `rows[places[i]]`, which holds zeros."""

    def parts(self, spec: SocietySpec) -> dict[str, Any]:
        """The columns of each part, by name."""
        scalars = {"alive": ALIVE, "recency": RECENCY, "solitude": SOLITUDE, "reward": REWARD, "payoff": PAYOFF}
        return scalars | _blocks(N_SCALARS, spec.n_actions, "behavior", "played")

    def observe(self, view: SocietyView) -> Floats:
        """A new matrix with one row for each agent."""
        space: Any = view.spec.observation_space
        rows: Any = np.zeros((view.n_agents, *space.shape), space.dtype)
        self.write(rows, view)
        return rows

    def write(self, rows: Floats, view: SocietyView, places: Ints | None = None) -> None:
        """Into these places of a matrix of zeros, or into its first rows."""
        if view.n_agents:
            places = np.arange(view.n_agents) if places is None else places
            self.fill(rows, places, view)
            if view.spec.n_roles > 1:
                rows[places, -1] = view.role


class Summary(Observation):
    """The agent's own part, and its neighbors' shares per behavior and per action played.

    Five numbers: 1 for alive, 1 / generation, 1 / (1 + degree), the last reward per link, and E per link
    and round. Then four blocks of `n_actions`: own behavior and own last action, one-hot, and the shares
    of neighbors with each behavior and each last action.
    """

    def space(self, spec: SocietySpec) -> Box:
        return unit_box(spec, N_SCALARS + 4 * spec.n_actions + (spec.n_roles > 1), payoffs=[REWARD, PAYOFF])

    def parts(self, spec: SocietySpec) -> dict[str, Any]:
        first = N_SCALARS + 2 * spec.n_actions
        return super().parts(spec) | _blocks(first, spec.n_actions, "neighbor_behavior", "neighbor_played")

    def fill(self, rows: Floats, places: Ints, view: SocietyView) -> None:
        scales = _fill_own(rows, places, view)
        _write_shares(rows, places, view.offsets, view._neighbors_actions(), scales)


class Neighbors(Observation):
    """The agent's own part as in `Summary`, then its links one by one, oldest first, padded with zeros.

    Four numbers for each link: 1 as its mask, 1 / (1 + the neighbor's degree), what the link last paid, and
    the neighbor's E per link and round. Then the neighbor's behavior and last action, one-hot.
    """

    max_degree: int = option(64, "links that an observation has room for; more are an error", ge=1, le=MAX_AGENTS)

    @property
    def n_links_shown(self) -> int:  # type: ignore[override]
        return self.max_degree

    def space(self, spec: SocietySpec) -> Box:
        own, per_link = N_SCALARS + 2 * spec.n_actions, N_LINK_SCALARS + 2 * spec.n_actions
        width = own + self.max_degree * per_link
        if width > MAX_WIDTH:
            raise InputError(
                f"with max_degree={self.max_degree:,} and {spec.n_actions:,} actions an observation has "
                f"{width:,} numbers; the limit is {MAX_WIDTH:,}"
            )
        links = np.arange(own, width, per_link)
        payoffs = np.concatenate([[REWARD, PAYOFF], links + LINK_REWARD, links + LINK_PAYOFF])
        return unit_box(spec, width + (spec.n_roles > 1), payoffs)

    def parts(self, spec: SocietySpec) -> dict[str, Any]:
        """A part of the links is an array of columns, with a row for each link."""
        own, per_link = N_SCALARS + 2 * spec.n_actions, N_LINK_SCALARS + 2 * spec.n_actions
        columns = np.arange(own, own + self.max_degree * per_link).reshape(self.max_degree, per_link)
        link = {"linked": LINKED, "neighbor_solitude": LINK_SOLITUDE, "link_reward": LINK_REWARD}
        link |= {"neighbor_payoff": LINK_PAYOFF}
        link |= _blocks(N_LINK_SCALARS, spec.n_actions, "neighbor_behavior", "neighbor_played")
        return super().parts(spec) | {name: columns[:, within] for name, within in link.items()}

    def fill(self, rows: Floats, places: Ints, view: SocietyView) -> None:
        hub = int(view.degree.argmax())
        if view.degree[hub] > self.max_degree:
            raise InputError(
                f"{view.name_of(hub)} has {view.degree[hub]} links in generation {view.generation}, but its "
                f"observation has room for {self.max_degree}: raise max_degree, as in "
                f'observation="neighbors(max_degree={2 * view.degree[hub]})"'
            )
        facts = Facts(view.neighbor_behavior, view.neighbor_played, view.link_reward, view.neighbor_cumulative_payoff)
        _write_links(rows, places, view.offsets, view.neighbor_degree, facts, _fill_own(rows, places, view))


OBSERVATIONS = Catalog("observation", Observation, Summary, Neighbors)


class Facts(NamedTuple):
    """What is known of each agent, or of the neighbor on each link."""

    behavior: Ints
    played: Ints
    reward: Floats
    cumulative_payoff: Floats


class Scales(NamedTuple):
    n_actions: int
    generation: int
    rounds_counted: int
    in_pairs: bool
    least: float
    most: float


def unit_box(spec: SocietySpec, width: int, payoffs: Any) -> Box:
    """A flat space within [0, 1], but for the columns `payoffs`, which hold a mean payoff per link."""
    low, high = np.zeros(width, np.float32), np.ones(width, np.float32)
    low[payoffs], high[payoffs] = _payoff_bounds(spec)
    return Box(low, high)


def _blocks(first: int, width: int, *names: str) -> dict[str, Any]:
    return {name: slice(first + place * width, first + (place + 1) * width) for place, name in enumerate(names)}


def _payoff_bounds(spec: SocietySpec) -> tuple[float, float]:
    """They hold 0, which newborns and isolated agents have."""
    return min(spec.payoff_range[0], -1.0), max(spec.payoff_range[1], 1.0)


def _fill_own(rows: Floats, places: Ints, view: SocietyView) -> Scales:
    spec = view.spec
    scales = Scales(spec.n_actions, view.generation, view.rounds_counted, spec.in_pairs, *_payoff_bounds(spec))
    facts = Facts(view.behavior, view.played, view.reward, view.cumulative_payoff)
    _write_own(rows, places, view.offsets, facts, view.games_played if spec.has_turnover else None, scales)
    return scales


@kernel
def _write_own(
    rows: Floats, places: Ints, offsets: Ints, own: Facts, games_played: Ints | None, scales: Scales
) -> None:
    for agent, row in enumerate(places):
        degree = offsets[agent + 1] - offsets[agent]
        n_games = 1 if scales.in_pairs else degree
        n_paying = n_games if games_played is None else max(n_games, games_played[agent])
        rows[at(row), ALIVE], rows[at(row), RECENCY], rows[at(row), SOLITUDE] = (
            1,
            1 / scales.generation,
            1 / (1 + degree),
        )
        rows[at(row), REWARD] = _mean(own.reward[agent], n_paying, scales)
        rows[at(row), PAYOFF] = _mean(own.cumulative_payoff[agent], n_games * scales.rounds_counted, scales)
        _count(rows, row, N_SCALARS, own.behavior[agent])
        _count(rows, row, N_SCALARS + scales.n_actions, own.played[agent])


@kernel
def _write_shares(rows: Floats, places: Ints, offsets: Ints, actions: tuple[Ints, Ints, Ints], scales: Scales) -> None:
    (behavior, played, entry), n_actions = actions, scales.n_actions
    first = N_SCALARS + 2 * n_actions
    for agent, row in enumerate(places):
        for link in links_of(offsets, agent):
            _count(rows, row, first, behavior[entry[link]])
            _count(rows, row, first + n_actions, played[entry[link]])
    if scales.in_pairs:  # Only the partner was counted.
        return
    for agent, row in enumerate(places):  # Apart from the counting, whose single writes would stall these wide reads.
        degree = np.float32(max(offsets[agent + 1] - offsets[agent], 1))
        for column in range(at(first), at(rows.shape[1])):
            rows[at(row), column] /= degree


@kernel
def _write_links(rows: Floats, places: Ints, offsets: Ints, degree: Ints, theirs: Facts, scales: Scales) -> None:
    for agent, row in enumerate(places):
        first = N_SCALARS + 2 * scales.n_actions
        for link in links_of(offsets, agent):
            rows[at(row), first + LINKED], rows[at(row), first + LINK_SOLITUDE] = 1, 1 / (1 + degree[link])
            rows[at(row), first + LINK_REWARD] = _mean(theirs.reward[link], 1, scales)
            n_games = degree[link] * scales.rounds_counted
            rows[at(row), first + LINK_PAYOFF] = _mean(theirs.cumulative_payoff[link], n_games, scales)
            _count(rows, row, first + N_LINK_SCALARS, theirs.behavior[link])
            _count(rows, row, first + N_LINK_SCALARS + scales.n_actions, theirs.played[link])
            first += N_LINK_SCALARS + 2 * scales.n_actions


@inlined
def _mean(payoff: float, n_games: int, scales: Scales) -> float:
    """Cut to the bounds, which a lifetime's payoff can pass once some of the links that earned it are gone."""
    return min(max(payoff / max(n_games, 1), scales.least), scales.most)


@inlined
def _count(rows: Floats, row: int, block: int, action: int) -> None:
    if action != NONE:
        rows[at(row), at(block + action)] += np.float32(1)
