"""What the views with one slot for each agent share."""

from typing import Any

import numpy as np

from gcl_env.config.errors import InputError, InputTypeError, shown


def check_one_per_slot(actions: Any, n_slots: int) -> None:
    if not isinstance(actions, list | tuple) and np.ndim(actions) == 0:
        raise InputTypeError(f"step() takes an array with one action for each slot, not {shown(actions)}")
    if len(actions) != n_slots:
        raise InputError(f"expected {n_slots:,} actions, one for each slot, but got {len(actions):,}")
