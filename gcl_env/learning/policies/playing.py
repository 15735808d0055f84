"""A `Policy` as a learner for a population."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gcl_env.config.errors import InputError, shown
from gcl_env.config.seeds import stream_key
from gcl_env.kernels.arrays import Bools, Floats, Ints
from gcl_env.learning.policies import hidden_state
from gcl_env.learning.policies.policy import Policy


class PolicyPlayer:
    """The model is asked about all agents of a run at once, but about each run apart.

    A matrix product is rounded differently as its number of rows changes, so a run would otherwise depend on its batch.
    """

    def __init__(self, policy: Policy) -> None:
        self.policy, self.live_client = policy, policy.live_client

    @property
    def batched(self) -> bool:
        return not (self.live_client or self.policy.draws_globally)

    def reset(self, spec: Any, seeds: Sequence[int]) -> None:
        self._runs = [_Run(self.policy, spec, seed) for seed in seeds]

    def act(self, view: Any) -> Any:
        # In a task of many trials, an agent begins each without a memory.
        ids = view.number + (np.asarray(getattr(view, "trial", 0), np.int64) << 32)
        acts = getattr(view, "acts", np.ones(view.n_agents, bool))
        actions = np.zeros((view.n_agents, 2) if getattr(view.spec, "chooses_links", False) else view.n_agents)
        by_run = np.argsort(view.run, kind="stable")
        ends = np.bincount(view.run, minlength=len(self._runs)).cumsum()
        for run, rows in zip(self._runs, np.split(by_run, ends[:-1]), strict=True):
            if len(acting := rows[acts[rows]]):
                output = run.output(view.observations[acting], ids[acting], ids[rows[~acts[rows]]])
                chosen = run.choose(output, view.action_mask[acting] if hasattr(view, "action_mask") else None)
                (actions if chosen.ndim == actions.ndim else actions[:, 0])[acting] = chosen
        return actions

    def learn(self, view: Any) -> None:
        pass


class _Run:
    """One run's random numbers, and the hidden state of the agents with `ids`."""

    def __init__(self, policy: Policy, spec: Any, seed: int) -> None:
        self.policy, self.spec, self.rng = policy, spec, np.random.default_rng([stream_key(seed, "learner")])
        self.ids: Ints = np.zeros(0, np.int64)
        self.state: Any = None
        self.axes: Any = None

    def output(self, observations: Floats, ids: Ints, waiting: Ints) -> Any:
        """New agents are asked about apart, with None as their state, so that the model decides how it begins."""
        is_known, outputs, kept = np.isin(ids, self.ids), [], []
        groups = [rows for rows in (np.flatnonzero(is_known), np.flatnonzero(~is_known)) if len(rows)]
        for rows in groups:
            output, state = self._ask(observations[rows], self._state_of(ids[rows]) if is_known[rows[0]] else None)
            outputs.append(self._checked(output, len(rows)))
            if state is not None:
                kept.append((ids[rows], state))
        if kept and self.axes is None:
            one_more = np.concatenate([observations, observations[:1]])
            self.axes = hidden_state.agent_axes(kept[0][1], len(ids), lambda: self._ask(one_more, None)[1])
        if len(waiting) and len(waiting := np.intersect1d(waiting, self.ids)):
            kept.append((waiting, self._state_of(waiting)))
        if kept:
            self.state = hidden_state.joined([state for _, state in kept], self.axes, [len(whose) for whose, _ in kept])
            self.ids = np.concatenate([whose for whose, _ in kept])
        return np.concatenate(outputs)[np.concatenate(groups).argsort()]

    def choose(self, output: Any, is_legal: Bools | None) -> Any:
        """Actions as they are, or one for each row of logits or probabilities."""
        if output.ndim == 1 or output.dtype.kind != "f":
            return output
        if output.min() >= 0 and np.allclose(output.sum(axis=1), 1, atol=1e-3):
            with np.errstate(divide="ignore"):
                output = np.log(output)
        logits = output if is_legal is None else np.where(is_legal, output, -np.inf)
        if not np.isfinite(highest := logits.max(axis=1, keepdims=True)).all():
            row = logits[np.isfinite(highest).argmin()].tolist()
            raise InputError(f"no action can be drawn from {self.policy.__name__}'s logits {shown(row)}")
        # Ties are drawn too, so that no action is favored by its index.
        running = (logits == highest if self.policy.deterministic else np.exp(logits - highest)).cumsum(axis=1)
        return (running <= self.rng.random((len(logits), 1)) * running[:, -1:]).sum(axis=1)

    def _ask(self, observations: Floats, state: Any) -> tuple[Any, Any]:
        shaped = observations.reshape(-1, *self.spec.observation_space.shape)
        return self.policy.evaluate(shaped, state, self.rng, self.spec)

    def _state_of(self, ids: Ints) -> Any:
        order = self.ids.argsort(kind="stable")
        return hidden_state.taken(self.state, self.axes, order[np.searchsorted(self.ids, ids, sorter=order)])

    def _checked(self, given: Any, count: int) -> Any:
        output = np.asarray(given)
        forms = [((count,), "iubf"), ((count, self.spec.n_actions), "f")]
        forms += [((count, 2), "iu")] if getattr(self.spec, "chooses_links", False) else []
        if not any(output.shape == shape and output.dtype.kind in kinds for shape, kinds in forms):
            raise InputError(
                f"{self.policy.__name__} got {count} observations as the rows of one matrix, and must return an action "
                f"or {self.spec.n_actions} logits for each, not {output.dtype} of the shape {output.shape}"
            )
        return output
