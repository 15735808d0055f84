"""Q-learning: after each round, every link moves its value of the action played toward what that link paid."""

from typing import Any

import numpy as np

from gcl_env.core.kernels.arrays import Bools, Floats, Ints, unsigned
from gcl_env.core.kernels.compiling import inlined, simplified
from gcl_env.core.kernels.prefetching import prefetch

AHEAD = 192
"""Links whose updates take about as long as a wait for memory."""

LastRound = tuple[Ints, Ints, Ints, Bools, Floats]
"""What each agent played. For each link: its agent's place in that array, its id, if it was played, and its reward."""
Rates = tuple[float, float, Floats | None]
"""alpha, the discount and, if that is not 0, the highest value of each link id."""


@simplified
def q_learning(q: Any, reward: Any, best_q: Any, alpha: Any, discount: Any) -> Any:
    """Eq. 4: the new value of the action played."""
    return q + alpha * (reward + discount * best_q - q)


@inlined
def update_values(q: Floats, last_round: LastRound, rates: Rates, first: int, last: int) -> None:
    """Apply Eq. 4 to each of these links that was played, at the action that its agent played."""
    played, owner, link_id, was_played, reward = last_round
    for link in range(unsigned(first), unsigned(last)):
        later = min(link + unsigned(AHEAD), unsigned(last - 1))
        prefetch(q, played[unsigned(owner[later])], link_id[later])
        if was_played[link]:
            update_value(q, played[unsigned(owner[link])], link_id[link], reward[link], rates[0], rates[1], rates[2])


@inlined
def update_value(q: Floats, action: Any, link: Any, reward: Any, alpha: float, discount: float, best: Any) -> Any:
    """Returns whether the value fell."""
    old = q[unsigned(action), link]
    if best is None:  # The compiler then leaves `best_q` out, unless an edit of the equation has a use for it.
        new = q_learning(old, np.float32(reward), _highest(q, link), np.float32(alpha), np.float32(0))
    else:
        new = q_learning(old, np.float32(reward), best[link], np.float32(alpha), np.float32(discount))
    q[unsigned(action), link] = new
    return not q[unsigned(action), link] >= old


@inlined
def _highest(q: Floats, link: Any) -> Any:
    highest = q[0, link]
    for action in range(1, len(q)):
        highest = max(highest, q[action, link])
    return highest
