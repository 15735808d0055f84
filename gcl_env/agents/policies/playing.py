"""A `Policy` as a learner for a population."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gcl_env.agents.instances import instance_numbers
from gcl_env.agents.policies import hidden_state
from gcl_env.agents.policies.policy import Policy
from gcl_env.agents.policies.sb3_models import Sb3Model
from gcl_env.agents.policies.torch_models import as_array
from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels.arrays import Floats, Ints
from gcl_env.core.seeds import stream_key
from gcl_env.core.view import Spec, View

ROUNDING = 0.02
"""How far from 1 a row of probabilities may add up. Those in bfloat16 have only two or three digits."""


class PolicyPlayer:
    """The model is asked about all agents of a run at once, but about each run apart.

    A matrix product is rounded differently as its number of rows changes, so a run would otherwise depend on its batch.
    """

    def __init__(self, policy: Policy) -> None:
        self.policy, self.live_client = policy, policy.live_client

    @property
    def batched(self) -> bool:
        draws_globally = isinstance(self.policy.function, Sb3Model) and not self.policy.deterministic
        return not (self.live_client or draws_globally or "edge_index" in self.policy.wanted)

    def reset(self, spec: Spec, seeds: Sequence[int]) -> None:
        self._runs = [_Run(self.policy, spec, seed) for seed in seeds]

    def act(self, view: View) -> Floats:
        actions = np.zeros((view.n_agents, 2) if getattr(view.spec, "chooses_links", False) else view.n_agents)
        by_run, start = view.run.argsort(kind="stable"), 0
        for run, end in zip(self._runs, np.bincount(view.run).cumsum().tolist(), strict=False):
            everyone, start = by_run[start:end], end
            if len(rows := everyone[view.acts[everyone]] if hasattr(view, "acts") else everyone):
                chosen = run.choose(run.output(view, rows, everyone), view, rows)
                (actions if chosen.ndim == actions.ndim else actions[:, 0])[rows] = chosen
        return actions

    def learn(self, view: View) -> None:
        pass


class _Run:
    """One run's random numbers, and the hidden state of the agents with `ids`."""

    def __init__(self, policy: Policy, spec: Spec, seed: int) -> None:
        self.policy, self.spec, self.rng = policy, spec, np.random.default_rng([stream_key(seed, "learner")])
        self.kind = policy.output
        self.ids: Ints = np.zeros(0, np.int64)
        self.state: Any = None
        self.axes: Any = None

    def output(self, view: View, rows: Ints, everyone: Ints) -> np.ndarray:
        """For the agents who act. The others keep their state."""
        if self.state is None:
            output, state = self._ask_as_new(view, rows, everyone)
            if state is not None:
                self.axes = hidden_state.agent_axes(
                    state, len(rows), lambda: self._ask_as_new(view, np.append(rows, rows[0]), everyone)[1]
                )
                self.ids, self.state = _ids_of(view, rows), state
            return output
        ids, outputs, kept = _ids_of(view, rows), [], []
        is_known = np.isin(ids, self.ids)
        if self.policy.initial_state and len(new := ids[~is_known]):
            self._keep([(self.ids, self.state), (new, self.policy.initial_state(len(new)))])
            is_known[:] = True
        # New agents are asked about apart, with None as their state, so that the model decides how it begins.
        groups = [places for places in (np.flatnonzero(is_known), np.flatnonzero(~is_known)) if len(places)]
        if len(groups) > 1 and "edge_index" in self.policy.wanted:
            raise InputError(
                f"{self.policy.__name__} must see newborns together with their neighbors, so it needs their state. "
                "Give gcl_env.Policy(..., initial_state=lambda n: torch.zeros(n, width)), or the like"
            )
        for places in groups:
            state = self._state_of(ids[places]) if is_known[places[0]] else None
            output, state = self._ask(view, rows[places], everyone, state)
            outputs.append(output)
            kept.append((ids[places], state))
        if len(rows) < len(everyone):
            waiting = np.intersect1d(_ids_of(view, np.setdiff1d(everyone, rows)), self.ids)
            kept += [(waiting, self._state_of(waiting))] if len(waiting) else []
        self._keep(kept)
        return np.concatenate(outputs)[np.concatenate(groups).argsort()]

    def choose(self, output: np.ndarray, view: View, rows: Ints) -> Ints:
        """Actions as they are, or one for each row of logits or probabilities."""
        if output.ndim == 1 or (self.kind is None and output.dtype.kind != "f"):
            return output
        logits = self._as_logits(output)
        logits = np.where(view.action_mask[rows], logits, -np.inf) if hasattr(view, "action_mask") else logits
        if not np.isfinite(highest := logits.max(axis=1, keepdims=True)).all():
            row = output[np.isfinite(highest).argmin()].tolist()
            raise InputError(f"no action can be drawn from {self.policy.__name__}'s output {shown(row)}")
        # Ties are drawn too, so that no action is favored by its index.
        running = (logits == highest if self.policy.deterministic else np.exp(logits - highest)).cumsum(axis=1)
        return (running <= self.rng.random((len(logits), 1)) * running[:, -1:]).sum(axis=1)

    def _as_logits(self, output: Floats) -> Floats:
        if self.kind is None:
            could_be_links = getattr(self.spec, "chooses_links", False) and output.shape[1] == 2
            could_be_chances = not self.policy.deterministic and (np.abs(output - 0.5) <= 0.5 + ROUNDING).all()
            if could_be_chances or could_be_links:
                raise InputError(
                    f"it is not certain what the rows are that {self.policy.__name__} returns, such as "
                    f'{shown(output[0].tolist())}. Give gcl_env.Policy(..., output="logits") or '
                    'output="probabilities", or let it return actions as integers'
                )
            self.kind = "logits"
        if self.kind == "logits":
            return output
        is_wrong = (output < 0).any(axis=1) | (np.abs(output.sum(axis=1) - 1) > ROUNDING)
        if is_wrong.any():
            raise InputError(
                f"{self.policy.__name__}'s probabilities must be ≥ 0 and add up to 1 for each agent, also for one "
                f"without neighbors, but it gave {shown(output[is_wrong.argmax()].tolist())}"
            )
        with np.errstate(divide="ignore"):
            return np.log(output)

    def _ask_as_new(self, view: View, rows: Ints, everyone: Ints) -> tuple[np.ndarray, object]:
        initial_state = self.policy.initial_state
        return self._ask(view, rows, everyone, initial_state and initial_state(len(rows)))

    def _ask(self, view: View, rows: Ints, everyone: Ints, state: object) -> tuple[np.ndarray, object]:
        observations = view.observations.take(rows, axis=0).reshape(-1, *self.spec.observation_space.shape or ())
        offered = {name: self._offered(name, view, rows, everyone) for name in self.policy.wanted}
        output, state = self.policy.evaluate(observations, state, offered)
        return self._checked(output, len(rows)), state

    def _offered(self, name: str, view: Any, rows: Ints, everyone: Ints) -> Any:
        if name in ("rng", "spec"):
            return getattr(self, name)
        if name == "edge_index":
            return everyone.searchsorted(view.edge_index[:, view.run[view.edge_index[1]] == view.run[rows[0]]])
        return (
            view.action_mask[rows] if hasattr(view, "action_mask") else np.ones((len(rows), self.spec.n_actions), bool)
        )

    def _checked(self, given: object, count: int) -> np.ndarray:
        chooses_links = getattr(self.spec, "chooses_links", False)
        if isinstance(given, tuple):  # What else follows the output, such as a critic's values, is of no use.
            parts = [as_array(part) for part in given] if chooses_links and len(given) == 2 else []
            has_links = parts and all(part.ndim == 1 and part.dtype.kind != "f" for part in parts)
            given = np.column_stack(parts) if has_links else given[0]
        if hasattr(given, "probs"):
            given, self.kind = given.probs, "probabilities"
        output, width = as_array(given), getattr(self.spec, "n_choices", self.spec.n_actions)
        forms: list[tuple[tuple[int, ...], str]] = [((count, width), "iubf" if self.kind else "f")]
        if self.kind is None:
            forms += [((count,), "iubf"), *[((count, 2), "iu")] * chooses_links]
        if not any(output.shape == shape and output.dtype.kind in kinds for shape, kinds in forms):
            wanted = f"{'' if self.kind else 'an action or '}{width} {self.kind or 'logits'}"
            raise InputError(
                f"{self.policy.__name__} got {count} observations as the rows of one matrix, and must return "
                f"{wanted} for each, not {output.dtype} of the shape {output.shape}"
            )
        return output

    def _keep(self, kept: list[tuple[Ints, Any]]) -> None:
        self.state = hidden_state.joined([state for _, state in kept], self.axes, [len(ids) for ids, _ in kept])
        self.ids = np.concatenate([ids for ids, _ in kept])

    def _state_of(self, ids: Ints) -> Any:
        order = self.ids.argsort(kind="stable")
        return hidden_state.taken(self.state, self.axes, order[np.searchsorted(self.ids, ids, sorter=order)])


def _ids_of(view: View, rows: Ints) -> Ints:
    """In a task of many trials, an agent begins each without a memory."""
    trial = view.trial[rows] if hasattr(view, "trial") else 0
    return instance_numbers(view)[rows] + (np.asarray(trial, np.int64) << 32)
