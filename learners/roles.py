"""Learning each role of a game apart, for any learner of the coordination world."""

from collections.abc import Sequence
from copy import deepcopy
from functools import wraps
from typing import Any, TypeVar

import numpy as np

from gcl_env.worlds.coordination.view.population import SocietyView
from gcl_env.worlds.coordination.view.spec import SocietySpec

Kind = TypeVar("Kind", bound=type)


def learns_each_role_apart(kind: Kind) -> Kind:
    """In a game with two roles, the learner keeps a copy of itself for each, in `by_role`.

    A copy learns only from the rounds that an agent played in its role, and the agent's coming role decides which acts.
    """
    plain: Any = kind
    plain_reset, plain_act, plain_learn = plain.reset, plain.act, plain.learn

    @wraps(plain_reset)
    def reset(self: Any, spec: SocietySpec, seeds: Sequence[int]) -> None:
        self.by_role = ()
        if spec.n_roles == 1:
            return plain_reset(self, spec, seeds)
        copies = [deepcopy(self) for _ in range(spec.n_roles)]
        for role, copy in enumerate(copies):
            copy.reset(spec.for_role(role), seeds)
        plain_reset(self, spec.for_role(0), seeds)
        self.by_role = tuple(copies)

    @wraps(plain_act)
    def act(self: Any, view: SocietyView) -> Any:
        if not self.by_role:
            return plain_act(self, view)
        return np.choose(view.role, [plain_act(copy, view.for_role(role)) for role, copy in enumerate(self.by_role)])

    @wraps(plain_learn)
    def learn(self: Any, view: SocietyView) -> None:
        if not self.by_role:
            return plain_learn(self, view)
        for role, copy in enumerate(self.by_role):
            plain_learn(copy, view.for_role(role))

    plain.reset, plain.act, plain.learn = reset, act, learn
    return kind
