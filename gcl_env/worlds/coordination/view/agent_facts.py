"""What a compiled agent knows: the attributes of `AgentView` and `Link`, and where the array view has them."""

from collections.abc import Iterable

from gcl_env.agents.compiler.facts import Facts
from gcl_env.worlds.coordination.rules.rewiring import LEAVE_FIRST

_OWN = "behavior", "played", "reward", "cumulative_payoff", "role", "played_role", "games_played"
_OF_NEIGHBOR = "degree", "behavior", "played", "cumulative_payoff"


def agent_facts(
    in_pairs: bool, chooses_links: bool, sees_partner: bool, traits: Iterable[str], public_traits: Iterable[str]
) -> Facts:
    own = {name: name for name in _OWN} | {"observation": "observations"}
    link = {name: f"neighbor_{name}" for name in _OF_NEIGHBOR}
    link |= {"id": "link_number", "reward": "link_reward", "weight": "link_weight"}
    return Facts(
        shared={"generation": "generation", "n_actions": "spec.n_actions"},
        own=own | {f"traits.{name}": f"traits.{name}" for name in traits},
        link=link | {f"traits.{name}": f"neighbor_traits.{name}" for name in public_traits},
        optional={"played", "played_role"} | ({"behavior"} if in_pairs else set()),
        first_link_action=LEAVE_FIRST if chooses_links else None,
        one_link={"partner": "partner_place"} if sees_partner else {},
    )
