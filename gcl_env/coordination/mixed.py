"""Mixed societies: groups of agents that different learners run, and zealots."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from gcl_env.chance import Chance
from gcl_env.config.errors import InputError, InputTypeError, shown
from gcl_env.config.notation import parse_call
from gcl_env.config.options import Configured, option
from gcl_env.coordination.engine import CoordinationEngine
from gcl_env.coordination.model.state import SocietyState
from gcl_env.coordination.output.result import group_record
from gcl_env.coordination.rules.founders import check_each_share_seats_someone
from gcl_env.coordination.view.group import GroupView
from gcl_env.coordination.view.population import SocietySpec, SocietyView
from gcl_env.core.result import Records
from gcl_env.kernels.actions import checked_actions
from gcl_env.kernels.arrays import NONE, Floats, Ints
from gcl_env.learning.loading import LearnerSource, distinct_labels, learner_source


class Zealot(Configured):
    """Always plays one true action, whatever its private labels. It never imitates, and nor do its children."""

    action: int = option(0, "the action that it plays", ge=0)


def _members(given: Any) -> list[LearnerSource | Zealot]:
    if not isinstance(given, list | tuple) or not given:
        raise InputTypeError(f"mixed needs a list of learners, not {shown(given)}")
    return [_member(each) for each in given]


def _member(given: Any) -> LearnerSource | Zealot:
    if isinstance(given, str) and parse_call(given)[0] == Zealot.name:
        return Zealot(**parse_call(given)[1])
    if isinstance(given, Zealot):
        return given
    source = learner_source(given, "coordination")
    if isinstance(source.build(), Mixed):
        raise InputError("mixed cannot hold another mixed: list all groups in one")
    return source


class Mixed(Configured):
    """A society in which each group of agents has its own learner. Children join their parent's group."""

    envs = ("coordination",)

    learners: list[LearnerSource | Zealot] = option(
        ..., "learner of each group", read=_members, accepts="a list of learners and zealot(action=...)"
    )
    shares: list[float] = option(None, "share of the founders in each group; equal by default")
    placement: Literal["random", "hubs"] = option(
        "random", "with hubs, the best-connected founders go to the last group, and so on backwards"
    )

    def check(self) -> None:
        if self.shares is None:
            self.shares = [1 / len(self.learners)] * len(self.learners)
        if len(self.shares) != len(self.learners) or min(self.shares) < 0 or not math.isclose(sum(self.shares), 1):
            raise InputError(f"mixed needs one share ≥ 0 for each learner, adding up to 1, not {self.shares}")
        self._society: CoordinationEngine | None = None

    @property
    def batched(self) -> bool:
        return all(isinstance(member, Zealot) or member.batched for member in self.learners)

    def seat(self, society: CoordinationEngine) -> None:
        """Divide the founders into groups and fix the zealots. Call it after the env's reset and before this one's."""
        state = society.state
        self._group = self._founders_groups(state, Chance(society.seeds, "seating"))
        actions = np.array([member.action if isinstance(member, Zealot) else NONE for member in self.learners])
        if actions.max() != NONE:
            society.fix_actions(actions[self._group])
        self._society = society

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        if self._society is None:
            raise InputError("mixed must be seated first: call seat(env.unwrapped.core) after the env's reset")
        self._minds = {i: member.build() for i, member in enumerate(self.learners) if not isinstance(member, Zealot)}
        for mind in self._minds.values():
            mind.reset(spec, seeds)
        self._views = self._split(self._society.view)
        self._history: list[Floats] = []

    def act(self, view: SocietyView) -> Ints:
        actions = np.zeros(view.n_agents, np.int32)
        for group, part in self._views.items():
            chosen = self._minds[group].act(part)
            actions[part.rows] = checked_actions(chosen, part.n_agents, view.spec.n_actions, part.name_of)
        self._before = view._state
        return actions

    def learn(self, view: SocietyView) -> None:
        self._history.append(self._measure(self._before, view._state, view.spec.n_actions))
        self._group = np.concatenate([self._group, self._group[view.parent[len(self._group) :]]])
        self._views = self._split(view)
        for group, part in self._views.items():
            self._minds[group].learn(part)

    def records(self) -> Records:
        history = np.stack(self._history, axis=-1)
        return {
            group_record(measure, label): history[row, :, group]
            for group, label in enumerate(distinct_labels([repr(member) for member in self.learners]))
            for row, measure in enumerate(["agents", "payoff", "agreement"])
        }

    def _founders_groups(self, state: SocietyState, chance: Chance) -> Ints:
        degree = np.diff(state.offsets) if self.placement == "hubs" else np.zeros(len(state.run))
        order = np.lexsort((chance.keys(state, "seat"), degree, state.run))
        # Rounding the running total gives each group its share to within one agent.
        ends = np.floor(np.outer(state.population, np.cumsum(self.shares)) + 0.5)
        group = np.empty(len(order), np.int64)
        group[order] = (state.number[:, None] >= ends[state.run, :-1]).sum(axis=1)
        shares = dict(enumerate(self.shares))
        check_each_share_seats_someone(shares, group, state, lambda place: f"the share of {self.learners[place]!r}")
        return group

    def _split(self, view: SocietyView) -> dict[int, GroupView]:
        views = {group: GroupView(view, self._group == group) for group in self._minds}
        return {group: part for group, part in views.items() if part.n_agents}

    def _measure(self, before: SocietyState, after: SocietyState, n_actions: int) -> Floats:
        """By run and group: its agents, its payoff per link end, and its share on the society's most played action."""
        n, n_runs, n_groups = len(before.run), len(before.population), len(self.learners)
        played, cell = after.played[:n], before.run * n_groups + self._group

        def total(values: Any) -> Any:
            return np.bincount(cell, values, n_runs * n_groups).reshape(n_runs, n_groups)

        counts = np.bincount(before.run * n_actions + played, minlength=n_runs * n_actions).reshape(n_runs, -1)
        leading = counts == counts.max(axis=1, keepdims=True)
        agreement = total((leading / leading.sum(axis=1, keepdims=True))[before.run, played])
        agents = total(None)
        with np.errstate(invalid="ignore"):  # A group without agents has no mean.
            payoff = total(after.reward[:n]) / np.maximum(total(np.diff(before.offsets)), np.sign(agents))
            return np.stack([agents, payoff, agreement / agents])
