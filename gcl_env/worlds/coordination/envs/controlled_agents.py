"""Runs of one world, and who plays whom in them: the user everyone, or only some while a learner plays the others."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gcl_env.adapters.options import EnvOptions
from gcl_env.agents.loading import LearnerSource, learner_source
from gcl_env.agents.loop import prepare
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints
from gcl_env.core.memory import Survivors
from gcl_env.core.options import option
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.envs.rewards import REWARDS, Reward, Tally, checked_reward, rewards_of
from gcl_env.worlds.coordination.options import CoordinationOptions
from gcl_env.worlds.coordination.rules.rewiring import STAY
from gcl_env.worlds.coordination.view.choices import checked_choices
from gcl_env.worlds.coordination.view.group import GroupView
from gcl_env.worlds.coordination.view.population import SocietyView

if TYPE_CHECKING:
    from PIL.Image import Image


def read_others(given: Any) -> LearnerSource:
    return learner_source(given, "coordination")


class PaidOptions(EnvOptions):
    reward: Reward = option(
        "sum", "the round's payoff summed or averaged over an agent's games, or the society's consensus",
        read=checked_reward, accepts=f"{', '.join(REWARDS)}, or a function from a society to its agents' rewards",
    )  # fmt: skip


class CoordinationEnvOptions(PaidOptions):
    others: LearnerSource | None = option(
        None, "a mixed society, in which you play one group", read=read_others, accepts="mixed(learners=[...])"
    )
    group: int = option(0, "the group of others that you play in place of its learner", ge=0)

    def check(self) -> None:
        if self.group and self.others is None:
            raise InputError('group needs a society of groups, such as others="mixed(learners=[follower, random])"')


class ControlledAgents:
    """The engine, the others' learner and the rewards. All envs but the array API step their world through this."""

    yours: Any
    """The view of the user's agents."""
    follows_group = True

    def __init__(self, world: CoordinationOptions, options: Any) -> None:
        self.core, self.options = CoordinationEngine(world), options
        self._others: Any = None

    def begin(self, seeds: Sequence[int]) -> None:
        view = self.core.reset(seeds)
        self._tally, self._survivors = Tally(len(seeds)), Survivors()
        self._painter: Any = None
        if self.options.others is not None:
            self._others = self.options.others.build()
            view = prepare(self.core, self._others, self.core.seeds)
            self.choose_agents()
        self._show(view)

    def choose_agents(self) -> None:
        """Settle which founders are the user's."""
        actions, group = self.core.state.group_action, self.options.group
        if actions is None:
            raise InputError(
                "others must say which agents are yours: you take the place of the first learner in "
                f'others="mixed(learners=[follower, {self.options.others!r}])"'
            )
        if group >= len(actions) or actions[group] != NONE:
            reason = "are zealots" if group < len(actions) else f"is not among the {len(actions)} groups of others"
            raise InputError(f"group {group} {reason}: give group= the place of a learner in that list, from 0")

    def is_yours(self, view: SocietyView) -> Bools:
        return view.group == self.options.group

    def play(self, actions: Any) -> None:
        """Play one action for each of the user's agents. A bad one changes nothing."""
        if self._others is None:
            self.core.step(actions)
            return
        view, (own_actions, own_link_actions) = self.core.view, checked_choices(actions, self.yours)
        actions, link_actions = checked_choices(self._others.act(view), view)
        actions[self.yours.rows] = own_actions
        if view.spec.chooses_links:
            actions = np.column_stack([actions, np.full_like(actions, STAY) if link_actions is None else link_actions])
            actions[self.yours.rows, 1] = STAY if own_link_actions is None else own_link_actions
        self.core.step(actions)

    def collect_rewards(self) -> tuple[Floats, Ints | None]:
        """After `play`: the rewards of the user's agents who acted, and which of them live on, or None if all do.

        The survivors are the first rows of the new `yours`, and the rest are newborns.
        """
        played, view = self.core.played, self.core.view
        self._tally.add(played)
        rewards = rewards_of(played, self.options.reward, self._tally, self.core.chance)
        if self._others is not None:
            rewards = rewards[self.yours.rows]
            self._others.learn(view)
        return rewards, self._show(view)

    def observe(self, rows: Floats, places: Ints | None = None) -> None:
        """Write the observations of the user's agents into these places of a matrix of zeros, or its first rows."""
        if self._others is None or self.core.state.joined is not None:
            self.core.world.observation.write(rows, self.yours, places)
        else:  # Everyone's take less time than a group's own arrays of links.
            rows[slice(self.yours.n_agents) if places is None else places] = self.core.view.observations[
                self.yours.rows
            ]

    def measures(self) -> dict[str, Floats]:
        return self._tally.measures(self.core.state)

    def picture(self) -> "Image":
        from gcl_env.worlds.coordination.output.drawing import SocietyPainter

        self._painter = self._painter or SocietyPainter(self.core)
        return self._painter.paint(self._painter.select(self.core.state, self.core.state.behavior))

    def _show(self, view: SocietyView) -> Ints | None:
        self.yours = view if self._others is None else GroupView(view, self.is_yours(view), self.follows_group)
        return self._survivors.rows(self.yours) if view.spec.has_turnover else None
