"""The results of coordination runs."""

from functools import cached_property, lru_cache, reduce
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from gcl_env.core.errors import InputError, some_of
from gcl_env.core.kernels.arrays import Bools, Floats, Ints
from gcl_env.core.notation import parse_value
from gcl_env.core.records import Records
from gcl_env.core.stats.measures import SHARE, Measure
from gcl_env.core.stats.samples import mean_of_present
from gcl_env.worlds.coordination.game_forms import GAMES
from gcl_env.worlds.coordination.model.traits import Trait, TraitValues
from gcl_env.worlds.coordination.output.meanings import (
    GROUP_MEASURES,
    MEASURES,
    TRAIT,
    group_record,
    may_die_out,
    unknown_after_stop,
)
from gcl_env.worlds.result import WorldResult

if TYPE_CHECKING:
    import pandas as pd


def _over_actions(combine: np.ufunc, counts: Ints) -> Ints:
    """NumPy reduces along a short last axis several times more slowly than it joins whole slices."""
    if counts.shape[2] > 4:
        return combine.reduce(counts, axis=2, dtype=np.int64)
    return reduce(combine, np.moveaxis(counts, 2, 0), np.zeros((), np.int64))


@lru_cache
def _payoff_range(game: str, events: str | None, n_actions: int) -> tuple[float, float]:
    """Over all the games of a run."""
    scheduled = parse_value(events) if events else {}
    try:
        games = [game, *(event["game"] for event in scheduled.values() if "game" in event)]
        least, most = zip(*(GAMES(each).payoff_range(n_actions) for each in games), strict=True)
        if not all(GAMES(each).is_matrix for each in games):  # Agents without links may be paid too.
            return -np.inf, np.inf
    except InputError:  # A user's own class, of which results keep only the name.
        return -np.inf, np.inf
    return min(least), max(most)


class CoordinationResult(WorldResult):
    """Arrays have one row for each run and one column for each generation's learning round."""

    env = "coordination"
    time_unit = "generation"
    meanings = MEASURES
    tables = ("final_actions", "agents", "edges")
    curve_meanings: ClassVar = {
        "consensus": Measure(
            within=SHARE,
            definition="The share of agents who play the most played action, within their role if they have one.",
        )
    }
    consensus_measures: ClassVar = [
        "mean_consensus",
        "final_consensus",
        "time_to_90",
        "time_to_100",
        "regions",
    ]

    @cached_property
    def population(self) -> Ints:
        return _over_actions(np.add, self.records["counts"])

    @cached_property
    def shares(self) -> Floats:
        """The share of agents who played each action: (runs, generations, actions)."""
        shares = self.records["counts"] / np.maximum(self.population, 1)[:, :, None]
        shares[~self._is_known] = np.nan
        return shares

    @cached_property
    def consensus(self) -> Floats:
        """The share of agents who played the most played action of their role. Fewer than two have none: NaN."""
        counts, columns = self.records["counts"], self.records.get("column_counts")
        by_role = [counts] if columns is None else [counts - columns, columns]
        agreeing = reduce(np.add, (_over_actions(np.maximum, each) for each in by_role))
        return np.where((self.population > 1) & self._is_known, agreeing / np.maximum(self.population, 1), np.nan)

    @cached_property
    def payoff(self) -> Floats:
        """The mean payoff per link end that was played, or NaN if none was."""
        return np.where(self.population > 1, self.records["payoff"], np.nan)  # Older records have 0 there.

    @cached_property
    def died_out(self) -> Bools:
        """For each run, whether fewer than two agents were left of more."""
        return (self.population[:, -1] < 2) & (self.population[:, -1] < self.population[:, 0])

    @property
    def regions(self) -> Ints:
        """For each run, the connected groups that played one action in the last generation, if it is known."""
        return self.records["regions"]

    @property
    def births_refused(self) -> Ints:
        """For each run, the births that `max_agents` or `max_edges` stopped."""
        return self.records["births_refused"]

    @property
    def nodes(self) -> Any:
        """The labels of the network's nodes, or None if they were not recorded."""
        return self.labels.get("node")

    @cached_property
    def final_actions(self) -> "pd.DataFrame":
        """What each node of the network played in the last generation: a row per run, a column per node label."""
        import pandas as pd

        if self.nodes is None:
            raise InputError("these runs did not keep their nodes' actions: run them with record_nodes=True")
        labels = pd.Index(self.nodes.tolist(), name="node", tupleize_cols=False)
        return pd.DataFrame(self.records["final_actions"], columns=labels).rename_axis("run")

    @cached_property
    def agents(self) -> "pd.DataFrame":
        """A row for each run, generation and living agent. The option `record` keeps them, at 50 bytes a row.

        - `agent` is its number, as in `agent_7`, and `parent` is its parent's, or -1 for a founder or a stranger.
        - `node` is its place in the network, which a successor takes over. If nodes were recorded, `label` names it.
        - `group` and `role` are -1 outside a mixed society and a game with two roles.
        - `degree`, `games`, `played` and `reward` describe its learning round, with true actions.
        - `behavior` is its behavior after imitation. Each trait has a column too.
        - `born` marks a newborn's first generation, and `died` the one at whose end it died.

        A run that stops early has no rows after that.
        """
        frame = self._recorded("agents")
        if (labels := self.nodes) is not None:  # Nodes that births added have none.
            frame["label"] = np.append(labels, [None])[np.minimum(frame["node"], len(labels))]
        return frame

    @cached_property
    def edges(self) -> "pd.DataFrame":
        """A row for each run, generation and edge: its ends `agent` and `other`, and whether it was `played`."""
        return self._recorded("edges")

    @property
    def groups(self) -> dict[str, Records]:
        """For a mixed society, each group's `agents`, `payoff` and `agreement`, and its learner's own records."""
        found: dict[str, Records] = {}
        for name, values in self.records.items():
            measure, _, group = name.partition(" of ")
            if group_record("agents", group) in self.records:
                found.setdefault(group, {})[measure] = values
        return found

    @property
    def traits(self) -> TraitValues[Floats]:
        """Each trait's mean over the agents."""
        names = parse_value(self.options.get("traits") or "{}")
        return TraitValues({name: self.records[TRAIT + name] for name in names if TRAIT + name in self.records})

    def time_to(self, level: float, action: int | None = None) -> Floats:
        """For each run, the first generation with at least this consensus. It is infinite if none, or if it died out.

        With an `action`, it is the first in which at least this share of the agents played that one.
        """
        reached = (self.consensus if action is None else self._share_of(action)) >= level
        reached[self.died_out] = False  # Its last few agents would agree by chance.
        return np.where(reached.any(axis=1), reached.argmax(axis=1) + 1, np.inf)

    @classmethod
    def meaning(cls, measure: str) -> Measure:
        if measure.startswith("share_"):
            action = measure.removeprefix("share_")
            definition = f"The share of agents who play action {action}."
            return Measure(f"final share of action {action}", within=SHARE, definition=definition)
        if measure.startswith("mean_share_"):
            action = measure.removeprefix("mean_share_")
            definition = f"The share of agents who play action {action}, averaged over the generations."
            return Measure(f"mean share of action {action}", within=SHARE, definition=definition)
        kind, _, group = measure.partition(" of ")
        if measure.startswith(TRAIT):
            trait = measure.removeprefix(TRAIT)
            return Measure(f"final mean {trait}", definition=f"The mean of the trait {trait} over the agents.")
        if group:
            return GROUP_MEASURES[kind]._replace(label=f"{GROUP_MEASURES[kind].label} of {group}", group=group)
        return super().meaning(measure)

    @classmethod
    def meaning_under(cls, options: dict[str, Any], name: str) -> Measure:
        meaning = super().meaning_under(options, name)
        if name.partition(" of ")[0] == "payoff":
            bounds = _payoff_range(options["game"], options.get("events"), options["n_actions"])
            return meaning if options.get("weighted") else meaning._replace(within=bounds)
        if trait := parse_value(options.get("traits") or "{}").get(name.removeprefix(TRAIT)):
            return meaning._replace(within=Trait(**trait).bounds) if name.startswith(TRAIT) else meaning
        if name in ("consensus", "mean_consensus", "final_consensus"):
            return meaning._replace(within=(1 / options["n_actions"], 1))
        if name == "births_refused" and not options["reproduction"]:
            return meaning._replace(within=(0, 0))
        return meaning

    def world_measures(self) -> Records:
        target = parse_value(self.options.get("target") or "None")
        measures = {
            "mean_consensus": self._mean_over_time(self.consensus),
            "final_consensus": self.consensus[:, -1],
            "time_to_90": self.time_to(0.9),
            "time_to_100": self.time_to(1.0),
            **({"time_to_target": self.time_to(target["share"], target["action"])} if target else {}),
            "regions": self.regions,
            "payoff": self._mean_over_time(self.payoff),
            "population": self.population[:, -1],
            "births_refused": self.births_refused,
            **({"died_out": self.died_out.astype(float)} if may_die_out(self.options) else {}),
            **self._absorption(),
            **{name: self._share_of(action, -1) for action, name in enumerate(self._leading())},
            **{name: self._mean_over_time(self._share_of(a)) for a, name in enumerate(self._leading("mean_share_"))},
            **{TRAIT + name: means[:, -1] for name, means in self.traits.items()},
            **self._group_measures(),
        }
        return {name: values for name, values in measures.items() if name.partition(" of ")[0] not in self._unknown}

    def headline_measures(self) -> Records:
        of_groups = self._group_measures()
        of_groups = {name: held for name, held in self.measures().items() if name in of_groups}
        leading = {name: held for name, held in of_groups.items() if name.startswith(("share of", "takeover of"))}
        return leading | super().headline_measures() | of_groups

    def curves(self) -> Records:
        shares = {name: self._share_of(action) for action, name in enumerate(self._leading())}
        curves = {"consensus": self.consensus, "payoff": self.payoff, "population": self.population}
        if shares:
            curves = shares | {name: curves[name] for name in ("payoff", "population", "consensus")}
        strategies = self._group_shares() | {TRAIT + name: means for name, means in self.traits.items()}
        curves = strategies | curves if self._passes_strategies else curves | strategies
        return {name: values for name, values in curves.items() if name not in self._unknown}

    @classmethod
    def curve_label(cls, name: str) -> str:
        if name.startswith("share of "):
            return name
        return super().curve_label(name.replace("share_", "share of action ").replace(TRAIT, "mean "))

    def panels(self) -> dict[str, list[str]]:
        shares = self._leading()
        groups = list(self._group_shares())
        others = {label: names for label, names in super().panels().items() if names[0] not in (*shares, *groups)}
        peaks = {name: np.fmax.reduce(mean_of_present(self._share_of(action))) for action, name in enumerate(shares)}
        together = {"share of agents by learner": groups, "share of agents": self.most_telling(peaks)}
        return {label: names for label, names in together.items() if names} | others

    @classmethod
    def most_telling(cls, highest: dict[str, float], most: int = 10) -> list[str]:
        """Of many actions, only those with the largest shares."""
        dropped = set()
        for prefix in "share_", "mean_share_":
            shares = [name for name in highest if name.startswith(prefix) and name.removeprefix(prefix).isdecimal()]
            dropped.update(sorted(shares, key=lambda name: -highest[name])[most:])
        return [name for name in highest if name not in dropped]

    @classmethod
    def cautions_on(cls, measures_by_name: dict[str, Any]) -> list[str]:
        died = {name: np.asarray(measures.get("died_out", ())) for name, measures in measures_by_name.items()}
        counts = [
            f"{np.nansum(runs):,.0f} of {len(runs):,} runs of {name}" for name, runs in died.items() if np.nansum(runs)
        ]
        rule = "Means leave out generations without games. Such runs have no final values, and reach no goal."
        return [f"The society died out in {some_of(counts)}. {rule}"] if counts else []

    @classmethod
    def notes_on(cls, measures: Any) -> list[str]:
        refused, notes = np.nan_to_num(measures.get("births_refused", 0)), []
        if refused.any():
            notes.append(
                f"{refused.sum():,.0f} births were refused, in {np.count_nonzero(refused):,} of {len(refused):,} runs: "
                "raise max_agents or max_edges to admit them."
            )
        if absorbed := np.nansum(measures.get("absorbed", 0)):
            rest = (
                "strategy."
                if "time_to_fixation" in measures
                else "behavior. The rest of each is recorded as if all played it."
            )
            notes.append(
                f"{absorbed:,.0f} of {len(measures['absorbed']):,} runs stopped once all agents had one {rest}"
            )
        groups = [name.removeprefix("agreement of ") for name in measures if name.startswith("agreement of ")]
        lost = [group for group in groups if (np.asarray(measures.get(f"agents of {group}", 1)) == 0).any()]
        return notes + [
            f"The group {name} died out in some runs, which its final agreement leaves out." for name in lost
        ]

    def _recorded(self, table: str) -> "pd.DataFrame":
        if table not in self.records:
            raise InputError(f"these runs did not keep their {table}: run them with record=[{table!r}]")
        return self.long_table(table)

    def _absorption(self) -> Records:
        if (played := self.records.get("generations_played")) is None:
            return {}
        is_absorbed = (played < self.population.shape[1]) & (self.population[:, -1] > 0)
        time = {"time_to_fixation": np.where(is_absorbed, played, np.inf)} if self._passes_strategies else {}
        return {"absorbed": is_absorbed.astype(float), **time}

    @property
    def _passes_strategies(self) -> bool:
        return self.options.get("transmission") == "strategy"

    @cached_property
    def _unknown(self) -> set[str]:
        return unknown_after_stop(self.options, "payoff" in self.headline)

    @cached_property
    def _is_known(self) -> Bools:
        """Whether it is known what was played, which it is not after a stop at one strategy."""
        is_known = np.ones(self.population.shape, bool)
        if "consensus" in self._unknown:
            is_known = np.arange(self.population.shape[1]) < self.records["generations_played"][:, None]
        return is_known

    def _group_shares(self) -> Records:
        if not self._passes_strategies:
            return {}
        living = np.where(self.population > 0, self.population, np.nan)
        return {group_record("share", group): records["agents"] / living for group, records in self.groups.items()}

    def _mean_over_time(self, curves: Floats) -> Floats:
        return mean_of_present(curves[:, self.options.get("burn_in") :], axis=1)

    def _group_measures(self) -> Records:
        shares = {name: values[:, -1] for name, values in self._group_shares().items()}
        takeovers = {name.replace("share", "takeover", 1): (last == 1).astype(float) for name, last in shares.items()}
        return (
            shares
            | takeovers
            | {
                group_record(measure, group): self._mean_over_time(values) if measure == "payoff" else values[:, -1]
                for group, records in self.groups.items()
                for measure, values in records.items()
                if measure in ("agents", "payoff", "agreement")
            }
        )

    def _leading(self, prefix: str = "share_") -> list[str]:
        """The headline's measures of this kind, which are in order of action."""
        return [name for name in self.headline if name.startswith(prefix) and name not in self.own_meanings]

    def _share_of(self, action: int, when: int | slice = slice(None)) -> Floats:
        population = self.population[:, when]
        return np.where(
            (population > 0) & self._is_known[:, when],
            self.records["counts"][:, when, action] / np.maximum(population, 1),
            np.nan,
        )
