"""Everything about a batch of societies at one moment."""

from dataclasses import dataclass

import numpy as np

from gcl_env.coordination.model.units import Unit
from gcl_env.kernels.arrays import NONE, Bools, Floats, Ints


@dataclass
class SocietyState:
    """Agents of all runs share one set of rows, in order of birth. An agent keeps its row, and nobody dies.

    A step builds a new SocietyState and never writes into these arrays. So a view of an old one stays true,
    and a step that fails changes nothing. Actions are true ones, never private labels.
    """

    generation: int
    done: bool
    unit: Unit
    rounds_counted: int
    """The rounds whose payoffs are in `cumulative_payoff`."""

    # One entry for each run.
    population: Ints
    n_edges: Ints
    births_refused: Ints

    # One entry for each agent.
    run: Ints
    number: Ints
    """The agent's place in its own run: it is `agent_{number}`."""
    parent: Ints
    behavior: Ints
    played: Ints
    met_other_action: Bools
    """Whether, in the last learning round, some neighbor played another action than the agent."""
    reward: Floats
    cumulative_payoff: Floats
    fixed_action: Ints | None
    """If there are zealots: the action that the agent always plays, or -1 for a free agent."""
    true_action: Ints | None
    """With private labels, `true_action[agent, label]` is the action that the agent calls `label`."""
    own_label: Ints | None
    """The inverse: `own_label[agent, action]`."""

    # One entry for each end of each edge. Those of agent i are at `offsets[i]:offsets[i + 1]`.
    offsets: Ints
    neighbor: Ints
    link_id: Ints
    link_reward: Floats


def unless_fixed(state: SocietyState, actions: Ints) -> Ints:
    """These actions, with those of zealots put back."""
    if state.fixed_action is None:
        return actions
    return np.where(state.fixed_action == NONE, actions, state.fixed_action)
