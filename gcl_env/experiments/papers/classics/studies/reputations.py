"""Indirect reciprocity. In each pair both are donors, action 0 is to help, and a standing of 1 is good."""

from typing import Any

import numpy as np

import gcl_env

# The donor's new standing, by the recipient's standing and then by whether it helped or refused.
NORMS = {
    "stern_judging": [[0, 1], [1, 0]],
    "simple_standing": [[1, 1], [1, 0]],
    "image_scoring": [[1, 0], [1, 0]],
    "shunning": [[0, 0], [1, 0]],
}


@gcl_env.compiled
class Discriminator:
    """Helps those in good standing."""

    def act(self, me: Any) -> int:
        return 0 if me.partner is not None and me.partner.traits.standing == 1 else 1


def donations(
    society: Any, rng: np.random.Generator, norm: str, b: float = 5, c: float = 1, error: float = 0.02
) -> Any:
    """Everyone shares one opinion of a donor, which is mistaken with the chance `error`."""
    standing, partner, helps = society.traits["standing"], society.partner, society.played == 0
    judged = np.array(NORMS[norm])[standing[partner], society.played] ^ (rng.random(society.n_agents) < error)
    society.traits["standing"] = np.where(partner >= 0, judged, standing)
    return (partner >= 0) * (b * helps[partner] - c * helps)
