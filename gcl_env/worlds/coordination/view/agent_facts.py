"""What a compiled agent knows: the attributes of `AgentView` and `Link`, and where the array view has them."""

from typing import TYPE_CHECKING

from gcl_env.agents.compiler.facts import Facts
from gcl_env.worlds.coordination.rules.rewiring import LEAVE_FIRST

if TYPE_CHECKING:
    from gcl_env.worlds.coordination.view.spec import SocietySpec

_OWN = "behavior", "played", "reward", "cumulative_payoff", "role", "played_role", "games_played"
_OF_NEIGHBOR = "degree", "behavior", "played", "cumulative_payoff"


def agent_facts(spec: "SocietySpec") -> Facts:
    own = {name: name for name in _OWN} | {"observation": "observations"}
    link = {name: f"neighbor_{name}" for name in _OF_NEIGHBOR}
    link |= {"id": "link_number", "reward": "link_reward", "weight": "link_weight"}
    return Facts(
        shared={"generation": "generation", "n_actions": "spec.n_actions"},
        own=own | {f"traits.{name}": f"traits.{name}" for name in spec.traits},
        link=link | {f"traits.{name}": f"neighbor_traits.{name}" for name in spec.traits_of_neighbors},
        optional={"played", "played_role"} | ({"behavior"} if spec.in_pairs else set()),
        first_link_action=LEAVE_FIRST if spec.chooses_links else None,
        one_link={"partner": "partner_place"} if spec.sees_partner else {},
    )
