"""What makes TorchRL's stock transforms, which know only a society's episode, respect the lives of its agents."""

from typing import Any

import torch
from tensordict import TensorDict, TensorDictBase

from gcl_env.core.kernels.arrays import Bools

GROUP = "agents"
LIFE_ENDS = {"done": "life_done", "terminated": "life_terminated"}


class StepResult(TensorDict):
    """A step's output, in which a transform that ends a society, as StepCounter does, ends its agents' lives too.

    Transforms run after the env, which never hears of their limits, so the flag is passed on where they set it.
    """

    _survivors: Bools
    """By society and slot: those who acted in this step and would act again."""

    def __new__(cls, *args: object, **kwargs: object) -> Any:
        """Copies and stacks are plain, since TensorDict could not load a saved one of another class."""
        return TensorDict(*args, **kwargs)

    @classmethod
    def of(cls, plain: Any, survivors: Bools) -> Any:
        plain.__class__, plain._survivors = cls, survivors
        return plain

    def set(self, key: object, *args: object, **kwargs: object) -> Any:
        super().set(key, *args, **kwargs)
        if key in LIFE_ENDS and (flags := self.get((GROUP, LIFE_ENDS[key]), None)) is not None:
            ending = torch.as_tensor(self._survivors, device=flags.device) & self.get(key)
            super().set((GROUP, LIFE_ENDS[key]), flags | ending.unsqueeze(-1))
        return self

    # By these three, an earlier transform hands on another object as the same step.

    def exclude(self, *args: object, **kwargs: object) -> Any:
        return self.of(super().exclude(*args, **kwargs), self._survivors)

    def select(self, *args: object, **kwargs: object) -> Any:
        return self.of(super().select(*args, **kwargs), self._survivors)

    def to(self, *args: object, **kwargs: object) -> Any:
        return self.of(super().to(*args, **kwargs), self._survivors)


def restart_sums(before: TensorDictBase, is_filled: Bools) -> None:
    """RewardSum adds to what a step's input holds, under a name of the user's choice and in the reward's shape.

    The slots that the step has filled were empty in that input, so no agent's data is touched.
    """
    shape = *is_filled.shape, 1
    for key, value in list(before.items(include_nested=True, leaves_only=True)):
        if value.shape == shape and value.is_floating_point():
            before.set(key, value.masked_fill(torch.as_tensor(is_filled[..., None], device=value.device), 0))
