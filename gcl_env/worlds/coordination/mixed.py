"""Mixed societies: groups of agents that different learners run, and zealots."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from gcl_env.agents.loading import LearnerSource, distinct_labels, learner_source
from gcl_env.agents.protocol import Hooks
from gcl_env.chance import Chance
from gcl_env.core.errors import InputError, InputTypeError, shown
from gcl_env.core.kernels.arrays import NONE, Ints
from gcl_env.core.notation import parse_call
from gcl_env.core.options import Configured, option
from gcl_env.core.result import Records
from gcl_env.core.stats.measures import Measure
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.output.meanings import group_record
from gcl_env.worlds.coordination.rules.founders import check_each_share_seats_someone
from gcl_env.worlds.coordination.view.choices import checked_choices
from gcl_env.worlds.coordination.view.group import GroupView
from gcl_env.worlds.coordination.view.population import SocietyView
from gcl_env.worlds.coordination.view.spec import SocietySpec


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


def _node_lists(given: Any) -> list[list[Any] | None]:
    def is_list(value: Any) -> bool:
        return isinstance(value, list | tuple | range | np.ndarray)

    if not (is_list(given) and all(each is None or is_list(each) for each in given)):
        raise InputTypeError(f"nodes must hold a list of nodes, or None, for each group, not {shown(given)}")
    return [None if each is None else each.tolist() if hasattr(each, "tolist") else list(each) for each in given]


class Mixed(Configured):
    """A society in which each group of agents has its own learner. Groups are inherited, and may be imitated."""

    envs = ("coordination",)
    handles_turnover = True

    learners: list[LearnerSource | Zealot] = option(
        ..., "learner of each group", read=_members, accepts="a list of learners and zealot(action=...)"
    )
    nodes: list[list[Any] | None] | None = option(
        None, "founders that are chosen for a group", read=_node_lists,
        accepts="for each group a list of nodes, or None if it takes a share of the others",
    )  # fmt: skip
    shares: list[float] = option(None, "share of the founders in each group without chosen nodes; equal by default")
    placement: Literal["random", "hubs"] = option(
        "random", "with hubs, the best-connected founders go to the last group, and so on backwards"
    )

    def check(self) -> None:
        chosen = self.nodes or [None] * len(self.learners)
        if len(chosen) != len(self.learners):
            raise InputError(f"mixed has {len(self.learners)} learners, but nodes has {len(chosen)} entries")
        self._by_share = [group for group, nodes in enumerate(chosen) if nodes is None]
        if self.shares is None:
            self.shares = [1 / len(self._by_share) for _ in self._by_share]
        adds_up = not self.shares or (min(self.shares) >= 0 and math.isclose(sum(self.shares), 1))
        if len(self.shares) != len(self._by_share) or not adds_up:
            which = "learner without chosen nodes" if self.nodes else "learner"
            raise InputError(f"mixed needs one share ≥ 0 for each {which}, adding up to 1, not {self.shares}")
        self._labels = distinct_labels([repr(member) for member in self.learners])
        self._spec: SocietySpec | None = None

    @property
    def batched(self) -> bool:
        return all(isinstance(member, Zealot) or member.batched for member in self.learners)

    @property
    def has_zealots(self) -> bool:
        return any(isinstance(member, Zealot) for member in self.learners)

    @property
    def keeps_consensus(self) -> bool:
        return all(isinstance(member, Zealot) or member.keeps_consensus for member in self.learners)

    def seat(self, engine: CoordinationEngine) -> None:
        """Divide the founders into groups and fix the zealots. Call it after the env's reset and before this one's."""
        actions = [member.action if isinstance(member, Zealot) else NONE for member in self.learners]
        if engine.world.transmission == "strategy" and NONE not in actions:
            raise InputError("zealots never imitate, so no strategy could spread: use always(action=...) instead")
        self._spec = engine.seat(self._founders_groups(engine), np.array(actions), self._labels).spec

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        if self._spec is None:
            raise InputError("mixed must be seated first: call seat(env.unwrapped.core) after the env's reset")
        self._minds = {i: member.build() for i, member in enumerate(self.learners) if not isinstance(member, Zealot)}
        for mind in self._minds.values():
            mind.reset(replace(spec, has_turnover=True) if self._spec.has_turnover else spec, seeds)
        self._n_steps = 0
        self._acted_in: dict[int, list[int]] = {group: [] for group in self._minds}
        self._learned_in: dict[int, list[int]] = {group: [] for group in self._minds}
        self._seen: tuple[SocietyView | None, dict[int, GroupView]] = None, {}

    def act(self, view: SocietyView) -> Ints:
        choices = np.zeros((2, view.n_agents), np.int32)
        for group, part in self._split(view).items():
            actions, link_actions = checked_choices(self._minds[group].act(part), part)
            self._acted_in[group].append(self._n_steps)
            choices[0, part.rows] = actions
            if link_actions is not None:
                choices[1, part.rows] = link_actions
        self._n_steps += 1
        return choices.T if view.spec.chooses_links else choices[0]

    def learn(self, view: SocietyView) -> None:
        for group, part in self._split(view).items():
            self._minds[group].learn(part)
            self._learned_in[group].append(self._n_steps - 1)

    def records(self) -> Records:
        """Its members' records. A series is NaN in the generations in which their group had no agents."""
        found = {}
        for group, mind in self._minds.items():
            for name, given in (Hooks(mind).records or dict)().items():
                values = np.asarray(given)
                for steps in self._learned_in[group], self._acted_in[group]:
                    if values.shape[1:2] == (len(steps),) and len(steps) < self._n_steps:
                        values = np.full((len(values), self._n_steps, *values.shape[2:]), np.nan)
                        values[:, steps] = given
                found[group_record(name, self._labels[group])] = values
        return found

    @property
    def record_meanings(self) -> dict[str, Measure]:
        return {
            group_record(name, group): meaning._replace(label=f"{meaning.label} of {group}", group=group)
            for group, member in zip(self._labels, self.learners, strict=True)
            if not isinstance(member, Zealot)
            for name, meaning in member.meanings.items()
        }

    def _founders_groups(self, engine: CoordinationEngine) -> Ints:
        view = engine.view
        group = np.concatenate([self._chosen_groups(labels) for labels in engine.node_labels])
        rows = np.flatnonzero(group == NONE)
        if len(rows) and not self._by_share:
            raise InputError(f"mixed leaves {view.name_of(rows[0])} without a group: give one group None as its nodes")
        degree = view.degree if self.placement == "hubs" else np.zeros(view.n_agents)
        keys = Chance(engine.seeds, "seating").keys(view, "seat")
        rows = rows[np.lexsort((keys[rows], degree[rows], view.run[rows]))]
        run = view.run[rows]
        count = np.bincount(run, minlength=len(engine.seeds))
        rank = np.arange(len(rows)) - (count.cumsum() - count)[run]
        # Rounding the running total gives each group its share to within one agent.
        ends = np.floor(np.outer(count, np.cumsum(self.shares)) + 0.5)
        group[rows] = np.array(self._by_share, int)[(rank[:, None] >= ends[run, :-1]).sum(axis=1)]
        shares = dict(zip(self._by_share, self.shares, strict=True))
        check_each_share_seats_someone(shares, group, view, lambda place: f"the share of {self.learners[place]!r}")
        return group

    def _chosen_groups(self, labels: Sequence[Any]) -> Ints:
        """For each founder of one run, the group that it was chosen for, or -1."""
        group = np.full(len(labels), NONE)
        place = {label: number for number, label in enumerate(labels)} if self.nodes else {}
        for index, nodes in enumerate(self.nodes or []):
            for node in nodes or []:
                number = place.get(tuple(node) if isinstance(node, list) else node)
                if number is None or group[number] != NONE:
                    fault = "which the network does not have" if number is None else "more than once"
                    raise InputError(f"mixed names the node {shown(node)}, {fault}")
                group[number] = index
        return group

    def _split(self, view: SocietyView) -> dict[int, GroupView]:
        if self._seen[0] is not view:
            parts = {group: GroupView(view, view.group == group) for group in self._minds}
            self._seen = view, {group: part for group, part in parts.items() if part.n_agents}
        return self._seen[1]
