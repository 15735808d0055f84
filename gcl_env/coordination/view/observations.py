"""Observations: the view as one fixed-size float32 row for each agent."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from gcl_env.config.errors import InputError
from gcl_env.config.options import Catalog, Configured, option
from gcl_env.kernels.arrays import NONE, Floats, Ints, at, links_of
from gcl_env.kernels.compiling import inlined, kernel
from gcl_env.networks.limits import MAX_AGENTS

if TYPE_CHECKING:
    from gymnasium.spaces import Box

    from gcl_env.coordination.view.population import SocietySpec, SocietyView

ALIVE, RECENCY, SOLITUDE, REWARD, PAYOFF, N_SCALARS = range(6)
"""The columns that come before the blocks with one column for each action."""
LINKED, LINK_SOLITUDE, LINK_REWARD, LINK_PAYOFF, N_LINK_SCALARS = range(5)
"""The same for the part of a row that describes one link."""
MAX_WIDTH = 10_000_000


class Observation(Configured, ABC):
    @abstractmethod
    def space(self, spec: "SocietySpec") -> "Box": ...

    @abstractmethod
    def fill(self, rows: Floats, view: "SocietyView") -> None:
        """Write each agent's observation into its row, which holds zeros."""

    def observe(self, view: "SocietyView", n_rows: int | None = None) -> Floats:
        """A new matrix with one row for each agent, and then rows of zeros up to `n_rows`."""
        space: Any = view.spec.observation_space
        rows = np.zeros((n_rows or view.n_agents, *space.shape), space.dtype)
        self.fill(rows[: view.n_agents], view)
        return rows


class Summary(Observation):
    """The agent's own part, and its neighbors' shares per behavior and per action played.

    Five numbers: 1 for alive, 1 / generation, 1 / (1 + degree), the last reward per link, and E per link
    and round. Then four blocks of `n_actions`: own behavior and own last action, one-hot, and the shares
    of neighbors with each behavior and each last action.
    """

    def space(self, spec: "SocietySpec") -> "Box":
        return unit_box(spec, N_SCALARS + 4 * spec.n_actions, payoffs=[REWARD, PAYOFF])

    def fill(self, rows: Floats, view: "SocietyView") -> None:
        _fill_own(rows, view)
        _write_shares(rows, view.offsets, *view._neighbors_actions(), view.spec.n_actions)


class Neighbors(Observation):
    """The agent's own part as in `Summary`, then its links one by one, oldest first, padded with zeros.

    Four numbers for each link: 1 as its mask, 1 / (1 + the neighbor's degree), what the link last paid, and
    the neighbor's E per link and round. Then the neighbor's behavior and last action, one-hot.
    """

    max_degree: int = option(64, "links that an observation has room for; more are an error", ge=1, le=MAX_AGENTS)

    def space(self, spec: "SocietySpec") -> "Box":
        own, per_link = N_SCALARS + 2 * spec.n_actions, N_LINK_SCALARS + 2 * spec.n_actions
        width = own + self.max_degree * per_link
        if width > MAX_WIDTH:
            raise InputError(
                f"with max_degree={self.max_degree:,} and {spec.n_actions:,} actions an observation has "
                f"{width:,} numbers; the limit is {MAX_WIDTH:,}"
            )
        links = np.arange(own, width, per_link)
        return unit_box(spec, width, np.concatenate([[REWARD, PAYOFF], links + LINK_REWARD, links + LINK_PAYOFF]))

    def fill(self, rows: Floats, view: "SocietyView") -> None:
        hub = int(view.degree.argmax())
        if view.degree[hub] > self.max_degree:
            raise InputError(
                f"{view.name_of(hub)} has {view.degree[hub]} links in generation {view.generation}, but its "
                f"observation has room for {self.max_degree}: raise max_degree, as in "
                f'observation="neighbors(max_degree={2 * view.degree[hub]})"'
            )
        _fill_own(rows, view)
        _write_links(
            rows, view.offsets, view.neighbor_degree, view.link_reward, view.neighbor_cumulative_payoff,
            view.neighbor_behavior, view.neighbor_played, view._state.rounds_counted, view.spec.n_actions,
        )  # fmt: skip


OBSERVATIONS = Catalog("observation", Observation, Summary, Neighbors)


def unit_box(spec: "SocietySpec", width: int, payoffs: Any) -> "Box":
    """A flat space within [0, 1], but for the columns `payoffs`, which hold a mean payoff per link."""
    from gymnasium.spaces import Box

    low, high = np.zeros(width, np.float32), np.ones(width, np.float32)
    # These bounds hold 0, which newborns and isolated agents have.
    low[payoffs], high[payoffs] = min(spec.payoff_range[0], -1.0), max(spec.payoff_range[1], 1.0)
    return Box(low, high)


def _fill_own(rows: Floats, view: "SocietyView") -> None:
    _write_own(
        rows, view.offsets, view.behavior, view.played, view.reward, view.cumulative_payoff,
        view._state.rounds_counted, view.generation, view.spec.n_actions,
    )  # fmt: skip


@kernel
def _write_own(
    rows: Floats, offsets: Ints, behavior: Ints, played: Ints, reward: Floats, cumulative_payoff: Floats,
    rounds: int, generation: int, n_actions: int,
) -> None:  # fmt: skip
    for agent in range(len(rows)):
        degree = offsets[agent + 1] - offsets[agent]
        rows[agent, ALIVE], rows[agent, RECENCY], rows[agent, SOLITUDE] = 1, 1 / generation, 1 / (1 + degree)
        rows[agent, REWARD] = reward[agent] / max(degree, 1)
        rows[agent, PAYOFF] = cumulative_payoff[agent] / max(degree * rounds, 1)
        _count(rows, agent, N_SCALARS, behavior[agent])
        _count(rows, agent, N_SCALARS + n_actions, played[agent])


@kernel
def _write_shares(rows: Floats, offsets: Ints, behavior: Ints, played: Ints, entry: Ints, n_actions: int) -> None:
    first = N_SCALARS + 2 * n_actions
    for agent in range(len(rows)):
        for link in links_of(offsets, agent):
            rows[agent, at(first + behavior[entry[link]])] += np.float32(1)
            _count(rows, agent, first + n_actions, played[entry[link]])
    for agent in range(len(rows)):  # Apart from the counting, whose single writes would stall these wide reads.
        degree = np.float32(max(offsets[agent + 1] - offsets[agent], 1))
        for column in range(at(first), at(rows.shape[1])):
            rows[agent, column] /= degree


@kernel
def _write_links(
    rows: Floats, offsets: Ints, degree: Ints, link_reward: Floats, cumulative_payoff: Floats,
    behavior: Ints, played: Ints, rounds: int, n_actions: int,
) -> None:  # fmt: skip
    for agent in range(len(rows)):
        row, first = rows[agent], N_SCALARS + 2 * n_actions
        for link in links_of(offsets, agent):
            row[first + LINKED], row[first + LINK_SOLITUDE] = 1, 1 / (1 + degree[link])
            row[first + LINK_REWARD] = link_reward[link]
            row[first + LINK_PAYOFF] = cumulative_payoff[link] / (degree[link] * rounds)
            _count(rows, agent, first + N_LINK_SCALARS, behavior[link])
            _count(rows, agent, first + N_LINK_SCALARS + n_actions, played[link])
            first += N_LINK_SCALARS + 2 * n_actions


@inlined
def _count(rows: Floats, agent: int, block: int, action: int) -> None:
    if action != NONE:
        rows[agent, at(block + action)] += np.float32(1)
