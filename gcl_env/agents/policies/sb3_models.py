"""Playing a model of Stable-Baselines3 on the observations that it was trained on."""

import inspect
import math
import os
import pickle
import sys
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from gcl_env.core.errors import CannotPlay, InputError, InputTypeError, shown
from gcl_env.core.kernels.arrays import Bools, Floats
from gcl_env.core.paths import user_path
from gcl_env.core.user_code.global_generators import GlobalGenerators


class Sb3Model:
    """Keeps the policy and the statistics of `VecNormalize`. The env and the buffers are left behind."""

    def __init__(self, model: Any, deterministic: bool, normalize: Any) -> None:
        self.deterministic = deterministic
        if isinstance(model, str | os.PathLike):
            self.policy, saved = _load(user_path(os.fspath(model)))
        else:
            model = getattr(model, "__self__", model)
            self.policy, saved = getattr(model, "policy", model), vars(model)
            if normalize is None and hasattr(model, "get_vec_normalize_env"):
                normalize = model.get_vec_normalize_env()
        if normalize is None and _may_have_been_normalized(saved):
            raise InputError(
                "this model may have been trained under VecNormalize, whose statistics it does not hold. Give Policy "
                "that env or its saved file as normalize=, or give normalize=False if the model saw raw observations"
            )
        if isinstance(normalize, str | os.PathLike):
            normalize = pickle.loads(_existing(user_path(os.fspath(normalize))).read_bytes())
        self.normalizer = None if normalize is False else normalize
        if not (self.normalizer is None or hasattr(self.normalizer, "normalize_obs")):
            raise InputTypeError(f"normalize takes a VecNormalize, its saved file or False, not {shown(normalize)}")
        self._takes_masks = "action_masks" in inspect.signature(self.policy.predict).parameters

    def __call__(self, observations: Floats, state: object, action_mask: Bools) -> tuple[Any, Any]:
        trained_on, given = math.prod(self.policy.observation_space.shape or ()), observations[0].size
        if trained_on != given:
            raise CannotPlay(
                f"the model was trained on observations of {trained_on} numbers, but this world's have {given}. Give "
                "the options that it was trained with. If a wrapper such as VecFrameStack changed its observations, "
                "give Policy a function that does the same, with the last frames as its state, and then calls predict"
            )
        observations = observations if self.normalizer is None else self.normalizer.normalize_obs(observations)
        masks = {"action_masks": action_mask} if self._takes_masks else {}
        return self.policy.predict(observations, state, deterministic=self.deterministic, **masks)


def is_from_sb3(model: object) -> bool:
    """Whether it is one of that library's models or policies, or the `predict` method of one."""
    if inspect.ismethod(model) and model.__name__ == "predict":
        model = model.__self__
    homes = {"stable_baselines3.common.base_class": "BaseAlgorithm", "stable_baselines3.common.policies": "BasePolicy"}
    return any(isinstance(model, getattr(sys.modules.get(home), name, ())) for home, name in homes.items())


def _may_have_been_normalized(saved: Mapping[str, object]) -> bool:
    """A model keeps an original observation under `VecNormalize`, but DQN and its kin always do.

    Normalizing makes whatever is below its mean negative. So the last observations that the model saw were raw if they
    respect a lower bound of 0.
    """
    if saved.get("_last_original_obs") is None:
        return False
    seen, lowest = saved.get("_last_obs"), getattr(saved["observation_space"], "low", None)
    return seen is None or lowest is None or not ((lowest == 0).any() and (seen >= lowest).all())


def _load(path: Path) -> tuple[Any, dict[str, Any]]:
    """Only the policy is built, so the algorithm that saved it need not be named."""
    zipped = path.with_name(f"{path.name}.zip")
    path = _existing(zipped if zipped.is_file() and not path.is_file() else path)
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
    with GlobalGenerators(0, "loading"):  # The first weights are drawn, only to be replaced.
        spaces = saved["observation_space"], saved["action_space"]
        policy = saved["policy_class"](*spaces, _no_learning, **saved["policy_kwargs"])
    policy.load_state_dict(weights["policy"])
    return policy, saved


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"no file {str(path)!r}")
    return path


def _no_learning(progress: float) -> float:
    return 0.0
