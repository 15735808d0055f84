"""The core: a batch of independent societies, stepped one generation at a time."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gcl_env.chance import Chance
from gcl_env.config.errors import InputError
from gcl_env.config.seeds import checked_seeds, count_seeds, stream_key
from gcl_env.coordination.model.labels import draw_labels, translate
from gcl_env.coordination.model.snapshot import snapshot
from gcl_env.coordination.model.state import SocietyState, unless_fixed
from gcl_env.coordination.model.units import exact_sum
from gcl_env.coordination.rules.reproduction import Growth, reproduce
from gcl_env.coordination.rules.rounds import play_learning_round, play_round
from gcl_env.coordination.view.population import SocietySpec, SocietyView
from gcl_env.kernels.actions import checked_actions
from gcl_env.kernels.arrays import NONE, Ints
from gcl_env.networks.graph import Graph, stacked

if TYPE_CHECKING:
    import networkx as nx

    from gcl_env.coordination.world import Coordination


class CoordinationEngine:
    """The array API: `reset(seeds)` starts one society for each seed, and `step(actions)` moves them all."""

    def __init__(self, world: "Coordination") -> None:
        self.world = world
        self.spec = SocietySpec.of(world)
        self.max_cycles = world.max_cycles
        self._game = world.game.payoffs(world.n_actions)
        self._view: SocietyView | None = None

    @property
    def view(self) -> SocietyView:
        """What the agents may know now."""
        if self._view is None:
            raise InputError("the episode has not begun: call reset() first")
        return self._view

    @property
    def state(self) -> SocietyState:
        """The whole truth, for recording and drawing. Learners get `view`."""
        return self.view._state

    @property
    def done(self) -> bool:
        return self.state.done

    def reset(self, seeds: Sequence[int]) -> SocietyView:
        self.world.check_batch(count_seeds(seeds))
        seeds = checked_seeds(seeds)
        graphs = [self.world.draw_graph(stream_key(seed, "network") >> 32) for seed in seeds]
        chance = Chance(seeds, "environment")
        state = self._founders(graphs, chance)
        self._inherited_round(state)

        self.seeds, self._chance = seeds, chance
        self.node_labels = [graph.labels for graph in graphs]
        self.growth = Growth(
            max_agents=np.array([self.world.agent_cap(graph.n_agents) for graph in graphs]),
            links_per_child=np.maximum(1, np.floor(state.n_edges / state.population + 0.5)).astype(np.int64),
        )
        self._view = SocietyView(state, self.spec)
        return self._view

    def step(self, actions: Any) -> SocietyView:
        """Finish this generation with one action for each agent, and begin the next unless it was the last."""
        state = SocietyState(**vars(self.state))
        if state.done:
            raise InputError(f"the episode ended with generation {state.generation}: call reset() first")
        actions = checked_actions(actions, len(state.run), self.spec.n_actions, self.view.name_of)

        self._learning_round(state, actions)
        world = self.world
        imitated = world.imitation.new_behavior(state, self._game, world.imitation_noise, self._chance)
        state.behavior = unless_fixed(state, imitated)
        if state.generation >= self.max_cycles:
            state.done = True
        else:
            state.generation += 1
            self._inherited_round(state)
            if world.reproduction:
                reproduce(state, world, self.growth, self._chance)
        self._view = SocietyView(state, self.spec)
        return self._view

    def fix_actions(self, actions: Ints) -> None:
        """Before the first step, make zealots: each agent whose entry is not -1 keeps that true action for life."""
        state = SocietyState(**vars(self.state))
        if state.generation > 1 or state.done:
            raise InputError("actions can be fixed only before the first step")
        free = np.equal(actions, NONE)
        fixed = checked_actions(np.where(free, 0, actions), len(state.run), self.spec.n_actions, "a zealot".format)
        state.fixed_action = np.where(free, NONE, fixed)
        state.behavior = unless_fixed(state, state.behavior)
        state.cumulative_payoff, state.rounds_counted = np.zeros(len(state.run)), 0
        self._inherited_round(state)
        self._view = SocietyView(state, self.spec)

    def graph(self, run: int = 0) -> "nx.Graph":
        """A networkx snapshot of one society."""
        return snapshot(self.state, range(len(self.state.population))[run], self.node_labels[run])

    def _inherited_round(self, state: SocietyState) -> None:
        """Everyone plays their behavior."""
        payoff = play_round(state, self._game, state.behavior)
        if self.world.payoff_memory == "lifetime":
            state.cumulative_payoff = exact_sum(state.cumulative_payoff, payoff, state.unit)
            state.rounds_counted += 1
        else:
            state.cumulative_payoff, state.rounds_counted = payoff, 1

    def _learning_round(self, state: SocietyState, actions: Ints) -> None:
        """Everyone plays the action handed in or, out of habit, their behavior."""
        if state.true_action is not None:
            actions = translate(state.true_action, actions)
        if self.world.habit:
            habitual = self._chance.uniform(state, "habit") < self.world.habit
            actions = np.where(habitual, state.behavior, actions)
        play_learning_round(state, self._game, unless_fixed(state, actions))
        state.cumulative_payoff = exact_sum(state.cumulative_payoff, state.reward, state.unit)
        state.rounds_counted += 1

    def _founders(self, graphs: Sequence[Graph], chance: Chance) -> SocietyState:
        offsets, neighbor = stacked(graphs)
        population = np.array([graph.n_agents for graph in graphs], np.int64)
        n = len(offsets) - 1
        state = SocietyState(
            generation=1,
            done=False,
            unit=self.spec.payoff_unit,
            rounds_counted=0,
            population=population,
            n_edges=np.array([graph.n_edges for graph in graphs], np.int64),
            births_refused=np.zeros(len(graphs), np.int64),
            run=np.repeat(np.arange(len(graphs), dtype=np.int32), population),
            number=np.concatenate([np.arange(size, dtype=np.int32) for size in population]),
            parent=np.full(n, NONE, np.int32),
            behavior=np.full(n, NONE, np.int32),
            played=np.full(n, NONE, np.int32),
            met_other_action=np.zeros(n, bool),
            reward=np.zeros(n),
            cumulative_payoff=np.zeros(n),
            fixed_action=None,
            true_action=None,
            own_label=None,
            offsets=offsets,
            neighbor=neighbor,
            link_id=np.arange(len(neighbor), dtype=np.uint32),
            link_reward=np.zeros(len(neighbor)),
        )
        state.behavior = self.world.first_behavior(state, [graph.labels for graph in graphs], chance)
        if self.world.private_labels:
            state.true_action, state.own_label = draw_labels(chance.keys(state, "labels"), self.spec.n_actions)
        return state

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_game"}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        # A copied matrix would lose its compact layout, and the kernels would be compiled again for it.
        vars(self).update(saved)
        self._game = self.world.game.payoffs(self.world.n_actions)
