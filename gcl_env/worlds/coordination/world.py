"""How the runner plays the coordination world."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, Literal

import numpy as np

from gcl_env.agents.loading import members_of
from gcl_env.core.errors import InputError, shown, unknown
from gcl_env.core.notation import parse_value
from gcl_env.core.options import Option, option
from gcl_env.core.records import Records
from gcl_env.core.world import FrameRecorder, World
from gcl_env.networks import Given
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.model.params import CHANGEABLE
from gcl_env.worlds.coordination.options import CoordinationOptions
from gcl_env.worlds.coordination.output.history import ROWS, bytes_per_generation
from gcl_env.worlds.coordination.output.meanings import TRAIT, unknown_after_stop
from gcl_env.worlds.coordination.output.recording import SocietyRecorder, action_type
from gcl_env.worlds.coordination.output.result import CoordinationResult
from gcl_env.worlds.coordination.rules.events import ZEALOTS
from gcl_env.worlds.coordination.rules.founders import checked_action_name

BATCH_CELLS = 165_000
"""Agents plus links in a batch in mid-run: enough to hide Python's cost per step, few enough to stay in cache."""

NORMS = {
    "paper": "small_world(n=100, k=12, p=0.8)",
    "hubs": "scale_free(n=500, m=3)",
    "communities": "communities(groups=5, size=40, p_in=0.3, p_out=0.01)",
    "ring": "small_world(n=100, k=4, p=0)",
    "tree": "scale_free(n=100, m=1)",
    "lattice": "lattice(side=20, neighbors=4)",
    "clustered": "small_world(n=500, k=6, p=0.05)",
}
MOST_SHARES = 1_000
"""With more actions, their shares are no measures, and only `result.shares` has them."""
_TARGET = "a dict such as {'action': 0, 'share': 0.75}"


def _table_names(given: Any) -> list[str] | None:
    names = given if isinstance(given, list | tuple) else [name.strip() for name in str(given).split(",")]
    for name in names:
        if name not in list(ROWS):
            raise unknown("table to record", name, ROWS)
    return [name for name in ROWS if name in names] or None


def _target(given: Any) -> dict[str, Any]:
    given = parse_value(given) if isinstance(given, str) else given
    share = given["share"] if isinstance(given, Mapping) and given.keys() == {"action", "share"} else None
    if isinstance(share, bool) or not isinstance(share, Real) or not 0 < float(share) <= 1:
        raise InputError(f"target must be {_TARGET}, with a share above 0 and up to 1, not {shown(given)}")
    return {"action": given["action"], "share": float(share)}


class Coordination(CoordinationOptions, World):
    """Agents play a game with their neighbors, and may imitate them, reproduce, die and move links."""

    result_class = CoordinationResult
    default_learner = "collective_q"
    baseline = "follower"
    small: ClassVar = {"network": "small_world(n=24, k=4, p=0.3)", "max_cycles": 40}
    measuring_options = (*World.measuring_options, "record", "target", "burn_in", "until")
    run_options = measuring_options
    fair_notes: ClassVar = {
        "private_labels": "Labels are private: each agent numbers the actions in its own secret order, so no learner "
        "can favor an action by its number or name. For shared labels, set private_labels to false."
    }
    suites: ClassVar = {"norms": {scenario: {"network": network} for scenario, network in NORMS.items()}}
    shocks: ClassVar = {
        ZEALOTS: {
            "share": Option(0.2, "share of the agents who play one action from now on", {"gt": 0, "le": 1}, type=float),
            "action": Option(0, "the action that they play", {"ge": 0}, type=int),
        }
    } | {name: CoordinationOptions.options[name] for name in CHANGEABLE}

    record_nodes: bool = option(None, "keep each node's last action in the results: on for your own graph or file")
    until: Literal["end", "absorbed"] = option(
        "end", "absorbed stops a run once all agents have one behavior, or one strategy"
    )
    record: list[str] | None = option(
        None, "tables to keep of every generation", read=_table_names, accepts="agents, edges, or a list of both"
    )
    target: dict[str, Any] | None = option(
        None, "adds the measure time_to_target: when this action first has this share", read=_target, accepts=_TARGET
    )
    burn_in: int | None = option(None, "first generations to leave out of means over time; adds mean shares", ge=0)

    def check(self) -> None:
        super().check()
        if self.record_nodes is None:
            self.record_nodes = isinstance(self.network, Given)
        if self.target:
            try:
                action = checked_action_name(self.target["action"], self.n_actions, self.game.action_names)
            except InputError as error:
                raise type(error)(f"target: {error}") from None
            self.target["action"] = action
        if (self.burn_in or 0) >= self.max_cycles:
            raise InputError(f"burn_in={self.burn_in:,} leaves none of the max_cycles={self.max_cycles:,} generations")
        if self.target and self.stops_runs_early and self.transmission == "strategy":
            raise InputError(
                'target may be reached after a run has stopped at one strategy: leave out until="absorbed"'
            )
        if "edges" in (self.record or ()) and self.network.is_well_mixed:
            raise InputError("well_mixed has no edges to record")
        if self.stops_runs_early and (way_out := self._way_out_of_consensus()):
            raise InputError(f'until="absorbed" needs a society that cannot leave consensus, but {way_out}')

    def _way_out_of_consensus(self) -> str | None:
        """What could still end a consensus once the last event has passed."""
        last = {name: self.ever(name)[-1] for name in CHANGEABLE}
        if self.transmission == "strategy":
            if last["mutation_rate"]:
                return "strategies mutate: set mutation_rate to 0"
            return "agents die" if last["death_rate"] else None
        if last["tremble"]:
            return "agents tremble"
        if last["death_rate"]:
            return "agents die"
        if self.reproduction and last["birth_rate"] and last["mutation_rate"]:
            return "children mutate: set mutation_rate to 0, or turn reproduction off"
        if not last["imitation"].keeps_consensus:
            return f"the rule {last['imitation']!r} might. If it never does, set keeps_consensus = True on it"
        return None

    def check_fits(self, learner: Any) -> None:
        if self.stops_runs_early and self.transmission == "action" and not learner.keeps_consensus:
            raise InputError(
                f'until="absorbed" needs a society that cannot leave consensus, but {learner.label} might. '
                "If it never does, set keeps_consensus = True on its class"
            )
        if self.stops_runs_early and self.transmission == "strategy":
            has_heritable = any(trait.heritable for trait in (self.traits or {}).values())
            if not has_heritable and len(members_of(learner.build())) < 2:
                raise InputError(
                    f'until="absorbed" waits for one strategy, but {learner.label} has only one from the start: mix '
                    "learners, or declare a heritable trait. To leave it out as a baseline, set baseline to false"
                )

    def start(self, seeds: Sequence[int]) -> CoordinationEngine:
        # Runs that stop early leave their batch, so the rows of the others move.
        engine = CoordinationEngine(self, has_turnover=self.stops_runs_early and len(seeds) > 1)
        engine.reset(seeds)
        return engine

    @property
    def stops_runs_early(self) -> bool:
        return self.until == "absorbed"

    def recorder(self, engine: CoordinationEngine) -> SocietyRecorder:
        nodes = self.nodes if self.record_nodes else None
        return SocietyRecorder(engine, nodes, self._described, self._unknown)

    def frame_recorder(self, engine: CoordinationEngine) -> FrameRecorder:
        from gcl_env.worlds.coordination.output.frames import SocietyFrames

        return SocietyFrames(engine)

    def check_learner_copes(self, probe: Any) -> None:
        from gcl_env.worlds.coordination.learner_checks import check_copes

        check_copes(probe)

    def check_learner_is_fair(self, probe: Any) -> None:
        from gcl_env.worlds.coordination.learner_checks import check_local

        if probe.local:
            check_local(probe)

    @property
    def headline(self) -> list[str]:
        actions = self.game.action_names or range(self.n_actions if self.n_actions <= MOST_SHARES else 0)
        lead = ["time_to_target"] if self.target else []
        means = [] if self.burn_in is None else [f"mean_share_{action}" for action in actions]
        if not self.game.about_consensus:
            names = [*lead, "payoff", *means, *(f"share_{action}" for action in actions), "population", "regions"]
        elif len(self.game.by_role) > 1:  # All who yield agree too, but have no norm.
            names = [*lead, "payoff", *CoordinationResult.consensus_measures, *means, "population"]
        else:
            names = [*lead, *CoordinationResult.consensus_measures, "payoff", *means, "population"]
        traits = [TRAIT + name for name in self.traits or ()]
        names = [*names, *traits]
        if self.stops_runs_early and self.transmission == "strategy":
            names = ["time_to_fixation", *traits]
        return [name for name in names if name not in self._unknown]

    @property
    def labels(self) -> Records:
        return {"node": np.fromiter(self.nodes, object)} if self.record_nodes else {}

    @property
    def further_columns(self) -> dict[str, str]:
        traits = [(name, trait.dtype) for name, trait in (self.traits or {}).items()]
        return {table: repr(traits if table == "agents" else self.weighted) for table in self.record or ()}

    @property
    def remarks(self) -> list[str]:
        return self.network.notes()

    def fair_options(self, learners: Sequence[Any], measure: str | None) -> dict[str, Any]:
        """Private labels, unless the user has singled out an action."""
        names_an_action = (
            self.initial_behavior is not None
            or self.target is not None
            or self.schedule.values_of(ZEALOTS)
            or (measure or "").startswith(("share_", "mean_share_"))
            or not all(game.treats_actions_alike(self.n_actions) for game in self.ever("game"))
            or any(getattr(source.build(), "has_zealots", False) for source in learners)
        )
        return {} if names_an_action else {"private_labels": True}

    @property
    def batch_size(self) -> int:
        by_records = 50_000_000 // self.bytes_per_run
        by_cells = min(BATCH_CELLS * 32 // (self._cells * max(32, self.n_actions)), 1024)
        return max(1, min(by_cells * (2 if self.stops_runs_early else 1), by_records))  # Such a batch soon thins out.

    @property
    def bytes_per_run(self) -> int:
        by_node = self.record_nodes * self.network.expected_size[0] * action_type(self.n_actions).itemsize
        tables = bytes_per_generation(self.record or (), *self._usual_size)
        return (
            self.max_cycles * (4 * self.n_actions * len(self.game.by_role) + 8 + 8 * len(self.traits or ()) + tables)
            + by_node
        )

    @cached_property
    def _described(self) -> dict[str, Any]:
        return self.describe()

    @property
    def _unknown(self) -> set[str]:
        return unknown_after_stop(self._described, self.ever("game")[-1].is_matrix and not self.weighted)

    @property
    def _cells(self) -> int:
        n_agents, n_edges = self._usual_size
        return round(n_agents + 2 * n_edges)

    @property
    def _usual_size(self) -> tuple[float, float]:
        """The agents and edges about halfway through a run."""
        n_agents, n_edges = self.network.expected_size
        births = min(self.birth_rate * self.max_cycles / 2, self.agent_cap(n_agents) - n_agents)
        growth = 1 + births * self.reproduction / n_agents
        return n_agents * growth, n_edges * growth
