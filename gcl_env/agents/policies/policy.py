"""`Policy`: one model that all agents and runs share, whichever library it comes from."""

import os
from collections.abc import Callable
from inspect import Parameter
from pathlib import Path
from typing import Any, Literal

from gcl_env.agents.policies.sb3_models import Sb3Model, is_from_sb3
from gcl_env.agents.policies.torch_models import evaluated, parameters_of, takes_tensors
from gcl_env.agents.protocol import Hooks
from gcl_env.core.errors import InputError, InputTypeError, shown, unknown
from gcl_env.core.kernels.arrays import Floats

OFFERED = "rng", "spec", "edge_index", "action_mask", "action_masks"
_OUTPUTS = "logits", "probabilities"


class Policy:
    """A function, a torch module, or a Stable-Baselines3 model or its saved file, as a learner that never learns.

    A function or module gets the observations of a run's agents as rows, and whichever it names of `rng`, `spec`,
    `action_mask` and `edge_index`. It returns an action for each row, a `Categorical`, or a row of logits or
    probabilities. Under `rewiring=chosen`, it may return two columns: the actions, and the links to leave. A module
    gets tensors, and is played without gradients and dropout.

    A recurrent model's state is an array, tensor or list with an entry for each agent, or tuples and dicts of those.

    Args:
        model: What to play. It is never copied, and must not change while it plays.
        output: What the rows that it returns are. It is asked for unless they cannot be probabilities.
        deterministic: Whether to take the likeliest action instead of drawing one.
        recurrent: Whether it takes a state after the observations, and returns `(output, state)`. It is asked for if
            the model returns a tuple that could be something else.
        initial_state: A function from a number of new agents to their state. Without it, they are passed in a call of
            their own with None as their state, which a graph network or a traced module cannot work with.
        normalize: For Stable-Baselines3: the `VecNormalize` that it was trained under, that env's file, or False. A
            bare `model.policy` cannot tell that it needs one.
        live_client: Whether it asks something outside the program. It then stays in this process, and is not replayed.
        name: Its label in results.
    """

    def __init__(
        self,
        model: Any,
        *,
        output: Literal["logits", "probabilities"] | None = None,
        deterministic: bool = False,
        recurrent: bool | None = None,
        initial_state: Callable[[int], object] | None = None,
        normalize: object = None,
        live_client: bool = False,
        name: str | None = None,
    ) -> None:
        if output not in (None, *_OUTPUTS):
            raise unknown("output", output, _OUTPUTS)
        if initial_state is not None and (recurrent is False or not callable(initial_state)):
            raise InputTypeError("initial_state is a function from a number of agents to a recurrent model's state")
        is_file = isinstance(model, str | os.PathLike)
        itself = getattr(model, "__self__", model) if is_from_sb3(model) else model
        self.__name__ = name or (Path(model).stem if is_file else getattr(itself, "__name__", type(itself).__name__))
        if is_file or is_from_sb3(model):
            if (output, recurrent, initial_state) != (None, None, None):
                raise InputError("a model of Stable-Baselines3 needs no output, recurrent or initial_state")
            model, recurrent = Sb3Model(model, deterministic, normalize), True
        elif isinstance(model, type) or not callable(model):
            raise InputTypeError(
                f"Policy takes a function, a torch module, or an SB3 model or its saved file, not {shown(model)}"
            )
        elif normalize is not None:
            raise InputError("normalize is for Stable-Baselines3. Let any other model normalize its own observations")
        self.function, self.output, self.deterministic, self.initial_state = model, output, deterministic, initial_state
        self.recurrent = True if initial_state else recurrent
        self.live_client = live_client or Hooks(model).live_client

        parameters = parameters_of(model)
        self.wanted = [each.name for each in parameters[1:] if each.name in OFFERED]
        further = parameters if parameters and parameters[0].kind is Parameter.VAR_POSITIONAL else parameters[1:]
        self._further = [each for each in further if each.name not in OFFERED]
        self.takes_state = _may_take_state(self._further) if self.recurrent is None else self.recurrent

    def evaluate(self, observations: Floats, state: object, offered: dict[str, Any]) -> tuple[Any, Any]:
        """The model's output for some agents, and their next state or None."""

        def call(convert: Callable[[object], object]) -> Any:
            by_place, by_name = [convert(observations)], {name: convert(held) for name, held in offered.items()}
            if self.takes_state:
                if self._further and self._further[0].kind in (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY):
                    by_name[self._further[0].name] = state
                else:
                    by_place.append(state)
            return self.function(*by_place, **by_name)

        try:
            returned = evaluated(self.function, call) if takes_tensors(self.function) else call(lambda value: value)
        except (TypeError, AttributeError, RuntimeError) as error:
            error.add_note(
                "Policy gives tensors to a torch module, and arrays to a function. After the observations, a model "
                f"may take a state, which begins as None or as initial_state says, and {', '.join(OFFERED)} by name."
            )
            raise
        return returned if self._has_state(returned, len(observations)) else (returned, None)

    def _has_state(self, returned: object, count: int) -> bool:
        is_pair = isinstance(returned, tuple) and len(returned) == 2
        if self.recurrent and not is_pair:
            raise InputError(f"the recurrent {self.__name__} must return (output, state), not {shown(returned)}")
        if self.recurrent is not None or not isinstance(returned, tuple) or not self._further:
            return bool(self.recurrent)
        # Beside a parameter that may be left out, one number for each agent could as well be a critic's value.
        could_be_values = is_pair and getattr(returned[1], "shape", None) in ((count,), (count, 1))
        if is_pair and self.takes_state and not (could_be_values and self._further[0].default is None):
            return True
        raise InputError(
            f"{self.__name__} returns a tuple, and it is not certain that this holds a state. If it returns (output, "
            "state) and takes that state after the observations, give gcl_env.Policy(..., recurrent=True). To use only "
            "the first thing that it returns, give recurrent=False"
        )

    def __deepcopy__(self, copies: dict[int, Any]) -> "Policy":
        return self

    def __repr__(self) -> str:
        return f"Policy({self.__name__})"


def _may_take_state(further: list[Parameter]) -> bool:
    """Whether the first of these parameters, and no other, could be given None."""
    open_ones = [each for each in further if each.default is None or each.default is each.empty]
    return len(open_ones) == 1 and open_ones[0] is further[0] and further[0].kind < Parameter.VAR_POSITIONAL
