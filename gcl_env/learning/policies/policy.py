"""`Policy`: one model that all agents and runs share, whichever library it comes from."""

import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from gcl_env.config.errors import InputError, InputTypeError, shown
from gcl_env.config.paths import user_path
from gcl_env.config.user_code.global_generators import GlobalGenerators

EXTRAS = "rng", "spec"


class Policy:
    """A Stable-Baselines3 model or its saved file, a torch module or a function, as a learner that never learns.

    A module or function gets the observations of a run's agents as rows, and returns an action for each, or a row of
    logits or probabilities. From those an action is drawn, or the likeliest is taken if `deterministic`. A recurrent
    one also takes a state, which is None for new agents, and returns `(output, state)`. That is told from its
    signature, unless `recurrent` says otherwise. If it names `rng` or `spec`, it gets the run's.

    The model is never copied. A function also stays in this process, so it may use a live client.
    """

    def __init__(
        self,
        model: Any,
        *,
        deterministic: bool = False,
        recurrent: bool | None = None,
        name: str | None = None,
        live_client: bool = False,
    ) -> None:
        self.deterministic, self._normalizer, self.live_client = deterministic, None, live_client
        if isinstance(model, str | os.PathLike):
            model, name = _load_sb3(user_path(os.fspath(model))), name or Path(model).stem
        self._is_sb3 = is_from_sb3(model)
        if self._is_sb3:
            model = getattr(model, "__self__", model)
        elif isinstance(model, type) or not callable(model):
            raise InputTypeError(
                f"Policy takes an SB3 model or its saved file, a torch module or a function, not {shown(model)}"
            )
        self.__name__ = name or getattr(model, "__name__", type(model).__name__)
        if self._is_sb3 and hasattr(model, "get_vec_normalize_env"):  # The env and buffers are left behind.
            model, self._normalizer = model.policy, model.get_vec_normalize_env()
        self.function = model
        self.is_network = isinstance(model, getattr(sys.modules.get("torch.nn"), "Module", ()))
        parameters = _parameters(model.forward if self.is_network else model)
        self._wanted = [name for name in EXTRAS if name in parameters]
        self.takes_state = (self._is_sb3 or _takes_state(parameters)) if recurrent is None else recurrent

    @property
    def draws_globally(self) -> bool:
        return self._is_sb3 and not self.deterministic

    def evaluate(self, observations: Any, state: Any, rng: np.random.Generator, spec: Any) -> tuple[Any, Any]:
        """The model's output for some agents, and their next state or None."""
        if self._is_sb3:
            observations = self._normalizer.normalize_obs(observations) if self._normalizer else observations
            return self.function.predict(observations, state, deterministic=self.deterministic)
        with _evaluating(self.function) if self.is_network else _as_it_is() as convert:
            states, offered = [state] if self.takes_state else [], {"rng": rng, "spec": spec}
            extras = {name: offered[name] for name in self._wanted}
            output = self.function(convert(observations), *states, **extras)
            if getattr(spec, "chooses_links", False) and not self.takes_state and _are_two_rows_of_integers(output):
                return np.column_stack([part.tolist() for part in output]), None
            if isinstance(output, tuple):  # What else follows the output, such as a critic's values, is of no use.
                output, state = output[0], output[1] if self.takes_state and len(output) == 2 else None
            output = getattr(output, "probs", output)
        if hasattr(output, "detach"):
            output = (output.double() if output.is_floating_point() else output).detach().cpu().numpy()
        return output, state

    def __deepcopy__(self, copies: dict[int, Any]) -> "Policy":
        return self

    def __repr__(self) -> str:
        return f"Policy({self.__name__})"


def is_from_sb3(model: Any) -> bool:
    """Whether it is one of that library's models or policies, or the `predict` method of one."""
    if inspect.ismethod(model) and model.__name__ == "predict":
        model = model.__self__
    homes = {"stable_baselines3.common.base_class": "BaseAlgorithm", "stable_baselines3.common.policies": "BasePolicy"}
    return any(isinstance(model, getattr(sys.modules.get(home), name, ())) for home, name in homes.items())


def _are_two_rows_of_integers(output: Any) -> bool:
    is_pair = isinstance(output, tuple) and len(output) == 2
    return is_pair and all(getattr(part, "ndim", 0) == 1 and "float" not in str(part.dtype) for part in output)


def _load_sb3(path: Path) -> Any:
    """Only the policy is built, so the algorithm that saved it need not be named."""
    if not (path.is_file() or (path := path.with_name(f"{path.name}.zip")).is_file()):
        raise InputError(f"no file {str(path)!r}")
    try:
        load = import_module("stable_baselines3.common.save_util").load_from_zip_file
    except ModuleNotFoundError:
        raise InputError(f"reading {path} needs Stable-Baselines3: pip install 'gcl-env[sb3]'") from None
    try:
        saved, weights, _ = load(path, device="cpu")
    except ValueError:
        saved = None
    if not saved or "policy_class" not in saved:
        raise InputError(f"{path} is no model that Stable-Baselines3 has saved. Load any other, and give Policy that")
    if saved.get("_last_original_obs") is not None:
        raise InputError(
            f"{path} was trained under VecNormalize, whose statistics it does not hold. "
            "Give Policy the model with that env, as in PPO.load(path, VecNormalize.load(statistics, env))"
        )
    with GlobalGenerators(0, "loading"):  # The first weights are drawn, only to be replaced.
        spaces = saved["observation_space"], saved["action_space"]
        policy = saved["policy_class"](*spaces, _no_learning, **saved["policy_kwargs"])
    policy.load_state_dict(weights["policy"])
    return policy


def _no_learning(progress: float) -> float:
    return 0.0


def _parameters(function: Any) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(function).parameters)


def _takes_state(parameters: dict[str, inspect.Parameter]) -> bool:
    own = [each for name, each in parameters.items() if name not in EXTRAS]
    by_place = [each for each in own if each.kind <= each.POSITIONAL_OR_KEYWORD]
    return len(by_place) > 1 and (by_place[1].default is None or by_place[1].default is inspect.Parameter.empty)


@contextmanager
def _evaluating(module: Any) -> Iterator[Callable[[Any], Any]]:
    """Switch off gradients, dropout and the like, and yield what turns observations into the module's tensors."""
    torch, in_training = sys.modules["torch"], [part for part in module.modules() if part.training]
    like = next((weights for weights in module.parameters() if weights.is_floating_point()), torch.empty(0))
    try:
        for part in in_training:
            part.training = False
        with torch.no_grad():
            yield lambda observations: torch.from_numpy(observations).to(like)
    finally:
        for part in in_training:
            part.training = True


@contextmanager
def _as_it_is() -> Iterator[Callable[[Any], Any]]:
    yield np.asarray
