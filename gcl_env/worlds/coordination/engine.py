"""The engine: a batch of independent societies, stepped one generation at a time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gcl_env.chance import Chance
from gcl_env.core.engine import Engine, after_reset
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.actions import checked_actions
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints
from gcl_env.core.seeds import checked_seeds, count_seeds, stream_key
from gcl_env.networks.graph import Graph
from gcl_env.worlds.coordination.model.change import Change, apply
from gcl_env.worlds.coordination.model.labels import draw_labels
from gcl_env.worlds.coordination.model.snapshot import snapshot
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.traits import Trait
from gcl_env.worlds.coordination.options import CoordinationOptions
from gcl_env.worlds.coordination.rules.deaths import deaths
from gcl_env.worlds.coordination.rules.events import checked_event, happen
from gcl_env.worlds.coordination.rules.pairs import LEARNING, pair_up
from gcl_env.worlds.coordination.rules.reproduction import Growth, births
from gcl_env.worlds.coordination.rules.rewiring import Chosen
from gcl_env.worlds.coordination.rules.rounds import inherited_round, learning_round
from gcl_env.worlds.coordination.rules.strategies import Copies, fresh_traits, pass_on_strategies
from gcl_env.worlds.coordination.view.choices import checked_choices
from gcl_env.worlds.coordination.view.population import SocietyView

if TYPE_CHECKING:
    import networkx as nx


class CoordinationEngine(Engine):
    """The array API: `reset(seeds)` starts one society for each seed, and `step(actions)` moves them all."""

    view: SocietyView = after_reset("the episode")
    """What the agents may know now."""
    state: SocietyState = after_reset("the episode")
    """The whole truth, for observers. Learners get `view`."""
    played: SocietyState
    """The state after the last step's learning round and imitation. Its rows are those of the agents who acted."""

    def __init__(self, world: CoordinationOptions, has_turnover: bool = False) -> None:
        """`has_turnover` warns learners of deaths or moved links that the options do not foresee."""
        super().__init__()
        self.world, self.max_cycles, self.label_seed = world, world.max_cycles, world.label_seed
        self.spec = replace(world.spec, has_turnover=True) if has_turnover else world.spec

    def reset(self, seeds: Sequence[int]) -> SocietyView:
        world = self.world
        world.check_batch(count_seeds(seeds))
        seeds = checked_seeds(seeds)
        graphs = [world.draw_graph(stream_key(seed, "network") >> 32) for seed in seeds]
        chance = Chance(seeds, "environment")
        state = self._founders(graphs, chance)
        self.seeds, self.chance, self.node_labels = seeds, chance, [graph.labels for graph in graphs]
        self.growth = Growth(
            max_agents=np.array([world.agent_cap(graph.n_agents) for graph in graphs]),
            max_edges=world.max_edges,
            links_per_child=np.maximum(1, np.floor(state.n_edges / state.population + 0.5)).astype(np.int64),
            weight_of_child=np.array([_median_size(graph.weight) for graph in graphs]) if world.weighted else None,
        )
        return self._show(self.begin_generation(state))

    def advance(self, actions: Any) -> None:
        """Finish this generation, and begin the next unless it was the last."""
        state, chance = self.state.copy(), self.chance
        if state.done:
            raise InputError(f"the episode ended with generation {state.generation}: call reset() first")
        actions, link_actions = checked_choices(actions, self.view)

        learning_round(state, actions, chance)
        behavior, copies = self._imitation(state)
        state.behavior = state.unless_fixed(behavior)
        played, state = state, state.copy()
        played.acted, state.acted = None, played
        if copies is not None:  # Only now, since the round's payoffs belong to the strategies that earned them.
            pass_on_strategies(state, copies, chance)

        state.done = state.generation >= self.max_cycles
        if self.spec.has_turnover and not state.done:
            state = apply(state, state.params.rewiring.change(state, link_actions, chance))
            state = apply(state, deaths(state, self.world.successor, chance))
            state.done = state.n_agents == 0
        if not state.done:
            state.generation += 1
            state = self.begin_generation(state)
        self._show(state)
        self.played = played

    def begin_generation(self, state: SocietyState) -> SocietyState:
        """The phases that come before agents act."""
        world, chance = self.world, self.chance
        if world.events and state.generation in world.events:
            state = happen(state, world.events[state.generation], chance)
        follows_selection = (state.generation - 1) % world.selection_every == 0
        if follows_selection and world.selection_every > 1:
            state.earned, state.rounds_earned = np.zeros(state.n_agents), np.zeros(state.n_agents, np.int32)
        keeps_payoffs = world.payoff_memory == "lifetime" or not follows_selection
        if not world.sees_partner:  # An action that was chosen for one partner says nothing of play with another.
            inherited_round(state, chance, keeps_payoffs)
        if world.reproduction and state.generation > 1 and state.generation % world.selection_every == 0:
            state = apply(state, births(state, world.attachment, self.growth, chance))
        if world.sees_partner and not keeps_payoffs:  # Only now, as births went by the last learning round.
            state.cumulative_payoff, state.rounds_counted = np.zeros(state.n_agents), 0
        return state

    # Changes from outside, between steps.

    def set_options(self, **options: Any) -> SocietyView:
        """Change the game or a rate from now on, or commit zealots, as an event does."""
        state = happen(self.state, checked_event(options, self.world), self.chance)
        self.world.check_params(state.params)
        if isinstance(state.params.rewiring, Chosen) and not self.spec.chooses_links:
            raise InputError("rewiring=chosen changes the action space, so it must be given when the env is built")
        self._check_turnover(state.params.death_rate > 0 or state.params.rewiring.moves_links)
        return self._show(state)

    def seat(self, group: Ints, group_action: Ints, labels: Sequence[str] = ()) -> SocietyView:
        """Before the first step, put each agent in a group. A group whose action is not -1 are zealots of it."""
        state = self.state.copy()
        if state.generation > 1 or state.done:
            raise InputError("groups can be seated only before the first step")
        is_free = np.equal(group_action, NONE)
        fixed = np.where(is_free, 0, group_action)
        fixed = checked_actions(fixed, len(is_free), self.spec.n_actions, "a zealot".format)
        state.group = checked_actions(group, state.n_agents, len(is_free), "the group of agent {}".format)
        state.group_action, state.group_labels = np.where(is_free, NONE, fixed), labels
        if state.passes_strategies and is_free.sum() > 1:
            state.group_as_trait, state.joined = Trait(np.flatnonzero(is_free)), np.zeros(state.n_agents, np.int32)
            self.spec = replace(self.spec, has_turnover=True)
        if not is_free.all():
            committed = NONE if state.fixed_action is None else state.fixed_action
            state.fixed_action = np.where(is_free[state.group], committed, state.group_action[state.group])
            state.behavior = state.unless_fixed(state.behavior)
        pays_as_before = is_free.all() and state.params.game.is_matrix  # A user's game may go by the groups.
        if not (pays_as_before or self.spec.sees_partner):
            inherited_round(state, self.chance, keeps_payoffs=False)
        return self._show(state)

    def retire(self, runs: Bools) -> SocietyView:
        """End these runs. Their agents leave the batch, unless no others are left, which ends the episode."""
        state = self.state.copy()
        leaving = np.flatnonzero(runs[state.run])
        state.done |= len(leaving) == state.n_agents
        if not state.done and len(leaving):
            self._check_turnover(True)
            state = apply(state, Change(deaths=leaving))
        return self._show(state)

    def graph(self, run: int = 0) -> "nx.Graph":
        """A networkx snapshot of one society."""
        return snapshot(self.state, range(len(self.state.population))[run], self.node_labels[run])

    def _imitation(self, state: SocietyState) -> tuple[Ints, Copies | None]:
        """The new behaviors and, if strategies are passed on, who has copied whom."""
        rule = state.params.imitation
        if state.generation % self.world.selection_every:
            return state.played, None
        if state.passes_strategies:
            copies = rule.copies(state, self.chance)
            return copies.of(state.played).astype(np.int32), copies
        return (rule.new_behavior_when_well_mixed if state.is_well_mixed else rule.new_behavior)(
            state, self.chance
        ), None

    def _check_turnover(self, is_needed: bool) -> None:
        if is_needed and not self.spec.has_turnover:
            raise InputError("learners were told that nobody dies and no link moves: schedule that with events=")

    def _show(self, state: SocietyState) -> SocietyView:
        if self.spec.n_roles > 1 or self.spec.sees_partner:  # The same pairs are drawn again when the round is played.
            pairs = pair_up(state, LEARNING, self.chance)
            if self.spec.n_roles > 1:
                state.role = pairs.role
            if self.spec.sees_partner:
                state.next_partner = pairs.partner
        self.state, self.view = state, SocietyView(state, self.spec)
        return self.view

    def _founders(self, graphs: Sequence[Graph], chance: Chance) -> SocietyState:
        world = self.world
        link_order = chance if world.link_order == "random" else None
        state = SocietyState(graphs, world.first_params, self.spec.in_pairs, world.network.is_well_mixed, link_order)
        state.behavior = world.first_behavior(state, [graph.labels for graph in graphs], chance)
        state.declared_traits, state.passes_strategies = self.spec.traits, world.transmission == "strategy"
        vars(state).update(fresh_traits(state, state, "trait", chance))
        if world.private_labels:
            chance = chance if self.label_seed is None else Chance([self.label_seed] * len(graphs), "environment")
            state.true_action, state.own_label = draw_labels(chance.keys(state, "labels"), world.n_actions)
        return state


def _median_size(weights: Floats | None) -> float:
    return 1.0 if weights is None or not len(weights) else float(np.quantile(np.abs(weights), 0.5, method="lower"))
