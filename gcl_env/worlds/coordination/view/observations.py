"""Observations: the view as one fixed-size float32 row for each agent."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints
from gcl_env.core.options import Catalog, Configured, option
from gcl_env.networks.limits import MAX_AGENTS
from gcl_env.worlds.coordination.view.population import SocietyView
from gcl_env.worlds.coordination.view.rows import (
    ALIVE,
    LINK_PAYOFF,
    LINK_REWARD,
    LINK_SOLITUDE,
    LINKED,
    N_LINK_SCALARS,
    N_SCALARS,
    PAYOFF,
    RECENCY,
    REWARD,
    SOLITUDE,
    Theirs,
    write_links,
    write_summaries,
)
from gcl_env.worlds.coordination.view.spec import SocietySpec

MAX_WIDTH = 10_000_000
_NOT_NEEDED = np.zeros(0, np.int32)
_NOT_NEEDED.setflags(write=False)  # As a view's arrays are, so that kernels are compiled once.


class FurtherPart(NamedTuple):
    """A part that only some worlds have. These follow all the others."""

    name: str
    columns: int | slice | Ints
    """An array has one for each link that is shown."""
    bounds: tuple[float, float]
    read: Callable[[SocietyView], Any]


class Observation(Configured, ABC):
    """Traits, the coming partner and weights add columns. In a game with two roles, the last holds the coming role."""

    n_links_shown = 0

    def n_actions_shown(self, spec: SocietySpec) -> int:
        return spec.n_actions

    @abstractmethod
    def usual_space(self, spec: SocietySpec) -> Box:
        """The space without the further parts."""

    def space(self, spec: SocietySpec) -> Box:
        usual, further = self.usual_space(spec), spec.further_parts
        bounds = np.array([part.bounds for part in further for _ in range(np.size(np.r_[part.columns]))], np.float32)
        low, high = bounds.reshape(-1, 2).T
        return Box(np.append(usual.low, np.minimum(low, 0)), np.append(usual.high, np.maximum(high, 0)))

    def further_parts(self, spec: SocietySpec) -> list[FurtherPart]:
        parts, first = [], self.usual_space(spec).shape[0]
        for name, is_per_link, bounds, read in _further_facts(spec, by_link=self.n_links_shown > 0):
            columns = np.arange(first, first + self.n_links_shown) if is_per_link else -1 if name == "role" else first
            parts.append(FurtherPart(name, columns, bounds, read))
            first += np.size(columns)
        return parts

    @abstractmethod
    def fill(self, rows: Floats, places: Ints, view: SocietyView) -> None:
        """Write the observation of agent i into `rows[places[i]]`, which holds zeros."""

    def parts(self, spec: SocietySpec) -> dict[str, Any]:
        """The columns of each part, by name."""
        scalars = {"alive": ALIVE, "recency": RECENCY, "solitude": SOLITUDE, "reward": REWARD, "payoff": PAYOFF}
        return scalars | _blocks(N_SCALARS, spec.n_choices, "behavior", "played")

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
            for _, columns, _, read in view.spec.further_parts:
                if isinstance(columns, int | slice):
                    rows[places, columns] = read(view)
                else:
                    rows[places[view.owner], columns[_places_of_links(view)]] = read(view)


class Summary(Observation):
    """The agent's own part, and its neighbors' shares per behavior and per action played.

    Five numbers: 1 for alive, 1 / generation, 1 / (1 + degree), the last reward per link, and E per link
    and round. Then four blocks of `n_actions`: own behavior and own last action, one-hot, and the shares
    of neighbors with each behavior and each last action.
    """

    def usual_space(self, spec: SocietySpec) -> Box:
        return unit_box(spec, N_SCALARS + 4 * spec.n_choices, payoffs=[REWARD, PAYOFF])

    def parts(self, spec: SocietySpec) -> dict[str, Any]:
        first = N_SCALARS + 2 * spec.n_choices
        return super().parts(spec) | _blocks(first, spec.n_choices, "neighbor_behavior", "neighbor_played")

    def fill(self, rows: Floats, places: Ints, view: SocietyView) -> None:
        write_summaries(rows, places, _own(view), view._neighbors_actions(), _scales(view))


class Padded(Summary):
    """A summary of one width for games with up to `actions` actions, and as many actions to choose from.

    It ends with the `action_mask`, whether encounters are `in_pairs`, the `payoff_range` and the `role`. An agent
    that chooses an action which the game lacks plays its behavior instead.
    """

    actions: int = option(10, "the most actions that there is room for", ge=1, le=100_000)

    def n_actions_shown(self, spec: SocietySpec) -> int:
        if spec.n_actions > self.actions:
            raise InputError(f"the game has {spec.n_actions} actions, so give padded(actions={spec.n_actions}) or more")
        return self.actions

    def further_parts(self, spec: SocietySpec) -> list[FurtherPart]:
        parts = [part for part in super().further_parts(spec) if part.name != "role"]
        first = self.usual_space(spec).shape[0] + len(parts)
        end = first + self.actions
        return [
            *parts,
            FurtherPart("action_mask", slice(first, end), (0, 1), attrgetter("action_mask")),
            FurtherPart("in_pairs", end, (0, 1), attrgetter("spec.in_pairs")),
            FurtherPart("payoff_range", slice(end + 1, end + 3), spec._payoff_bounds, attrgetter("payoff_range")),
            FurtherPart("role", -1, (0, 1), attrgetter("role")),
        ]


class Neighbors(Observation):
    """The agent's own part as in `Summary`, then its links one by one, oldest first, padded with zeros.

    Four numbers for each link: 1 as its mask, 1 / (1 + the neighbor's degree), what the link last paid, and
    the neighbor's E per link and round. Then the neighbor's behavior and last action, one-hot.
    """

    max_degree: int = option(64, "links that an observation has room for; more are an error", ge=1, le=MAX_AGENTS)

    @property
    def n_links_shown(self) -> int:  # type: ignore[override]
        return self.max_degree

    def usual_space(self, spec: SocietySpec) -> Box:
        own, per_link = N_SCALARS + 2 * spec.n_actions, N_LINK_SCALARS + 2 * spec.n_actions
        width = own + self.max_degree * per_link
        if width > MAX_WIDTH:
            raise InputError(
                f"with max_degree={self.max_degree:,} and {spec.n_actions:,} actions an observation has "
                f"{width:,} numbers; the limit is {MAX_WIDTH:,}"
            )
        links = np.arange(own, width, per_link)
        payoffs = np.concatenate([[REWARD, PAYOFF], links + LINK_REWARD, links + LINK_PAYOFF])
        return unit_box(spec, width, payoffs)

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
        actions = view.neighbor_behavior, view.neighbor_played
        theirs = Theirs(view.neighbor_degree, *actions, view.link_reward, view.neighbor_cumulative_payoff)
        write_links(rows, places, _own(view), theirs, _scales(view))


OBSERVATIONS = Catalog("observation", Observation, Summary, Padded, Neighbors)


def unit_box(spec: SocietySpec, width: int, payoffs: Any) -> Box:
    """A flat space within [0, 1], but for the columns `payoffs`, which hold a mean payoff per link."""
    low, high = np.zeros(width, np.float32), np.ones(width, np.float32)
    low[payoffs], high[payoffs] = spec._payoff_bounds
    return Box(low, high)


def _further_facts(spec: SocietySpec, by_link: bool) -> Iterator[tuple[str, bool, tuple[float, float], Any]]:
    """Each one's name, whether it has a value for each link, its bounds, and how to read it from a view."""
    for name, trait in spec.traits.items():
        yield f"trait_{name}", False, trait.bounds, attrgetter(f"traits.{name}")
    for name in spec.traits_of_neighbors:
        read, bounds = attrgetter(f"neighbor_traits.{name}"), spec.traits[name].bounds
        yield f"neighbor_trait_{name}", by_link, bounds, read if by_link else partial(_mean_over_links, read)
        if spec.sees_partner:
            yield f"partner_trait_{name}", False, bounds, partial(_of_partner, read)
    if spec.sees_partner:
        yield "has_partner", False, (0, 1), _has_partner
        if by_link:
            yield "is_partner", True, (0, 1), _is_partner
    if spec.weighted and by_link:
        yield "link_weight", True, (-np.inf, np.inf), attrgetter("link_weight")
    if spec.n_roles > 1:
        yield "role", False, (0, 1), attrgetter("role")


def _mean_over_links(read: Callable[[SocietyView], Any], view: SocietyView) -> Floats:
    return np.bincount(view.owner, read(view), view.n_agents) / np.maximum(view.degree, 1)


def _of_partner(read: Callable[[SocietyView], Any], view: SocietyView) -> Floats:
    return np.append(read(view), 0)[np.where(_has_partner(view), view.offsets[:-1] + view.partner_place, -1)]


def _has_partner(view: SocietyView) -> Bools:
    return view.partner_place != NONE


def _is_partner(view: SocietyView) -> Bools:
    return view.partner_place[view.owner] == _places_of_links(view)


def _places_of_links(view: SocietyView) -> Ints:
    return np.arange(view.n_links) - view.offsets[view.owner]


def _blocks(first: int, width: int, *names: str) -> dict[str, Any]:
    return {name: slice(first + place * width, first + (place + 1) * width) for place, name in enumerate(names)}


def _own(view: SocietyView) -> tuple[Any, ...]:
    games_played = view.games_played if view.spec.has_turnover else _NOT_NEEDED
    arrays = view._own_arrays()
    return arrays.offsets, arrays.behavior, arrays.played, arrays.reward, arrays.cumulative_payoff, games_played


def _scales(view: SocietyView) -> tuple[Any, ...]:
    spec = view.spec
    return spec.n_choices, view.generation, view.rounds_counted, spec.in_pairs, *spec._payoff_bounds
