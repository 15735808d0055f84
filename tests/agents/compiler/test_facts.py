"""What a world can show compiled agents, on a view of three agents in a row."""

from types import SimpleNamespace

import numpy as np
import pytest

import gcl_env
from gcl_env.agents.compiler.facts import Facts

FACTS = Facts(
    shared={"generation": "generation"},
    own={"traits.boldness": "traits.boldness", "traits.tag": "traits.tag"},
    link={"id": "link_number", "weight": "weight", "traits.tag": "neighbor_traits.tag"},
    optional=set(),
    first_link_action=None,
    one_link={"partner": "partner_place"},
)


@gcl_env.compiled
class Reader:
    met = gcl_env.per_link(0)

    def act(self, me):
        self.kin = sum(link.weight for link in me.links if link.traits.tag == me.traits.tag) * me.traits.boldness
        if me.partner is None:
            return 9
        self.met[me.partner] += 1
        self.places = [place for place, link in enumerate(me.links) if link == me.partner and link is me.partner]
        return me.partner.traits["tag"]


def view_of(generation=1, **changes):
    spec = SimpleNamespace(agent_facts=FACTS, n_actions=10, has_turnover=False, chooses_links=False)
    lists = {"run": [0, 0, 0], "number": [0, 1, 2], "offsets": [0, 1, 3, 4], "link_id": [0, 1, 2, 3]}
    lists |= {"link_number": [0, 0, 1, 0], "weight": [2.0, 2.0, -0.5, -0.5], "partner_place": [-1, 1, 0]}
    view = SimpleNamespace(**{name: np.array(values) for name, values in lists.items()}, generation=generation)
    view.traits = SimpleNamespace(boldness=np.array([0.5, 1.5, 3.0]), tag=np.array([4, 4, 7], np.int8))
    view.neighbor_traits = SimpleNamespace(tag=view.traits.tag[[1, 0, 2, 1]])
    vars(view).update(spec=spec, n_agents=3, n_links=4, link_capacity=4, played=view.run, name_of=str, **changes)
    return view


def playing(kind, view):
    learner = gcl_env.make_learner(kind)
    learner.reset(view.spec, [0])
    return learner, learner.act(view).tolist()


def test_traits_weights_and_the_partner():
    learner, actions = playing(Reader, view_of())
    assert actions == [9, 7, 4] and [agent.kin for agent in learner.agents] == [1.0, 3.0, 0.0]
    assert learner.act(view_of(2, partner_place=np.array([0, 0, -1], np.int32))).tolist() == [4, 4, 9]
    assert [agent.met.by_id for agent in learner.agents] == [{0: 1}, {0: 1, 1: 1}, {0: 1}]
    assert [agent.places for agent in learner.agents] == [[0], [0], [0]]


def test_a_trait_may_hold_integers_in_one_world_and_floats_in_the_next():
    for boldness, kin in ([1, 2, 3], [2.0, 4.0, 0.0]), ([0.25] * 3, [0.5, 0.5, 0.0]):
        view = view_of()
        view.traits.boldness = np.array(boldness)
        assert [agent.kin for agent in playing(Reader, view)[0].agents] == kin


def test_facts_that_only_an_option_names():
    @gcl_env.compiled
    class Told:
        def __init__(self, trait="tag", tie="weight"):
            self.trait, self.tie = trait, tie

        def act(self, me):
            self.first = me.links[0]
            return me.traits[self.trait] + 2 * getattr(self.first, self.tie, 0)

    assert playing(Told, view_of())[1] == [8, 8, 6]


def test_a_trait_that_is_not_declared_or_not_public():
    @gcl_env.compiled
    class Nosy:
        def act(self, me):
            return me.links[0].traits.boldness

    with pytest.raises(ValueError, match=r"unknown attribute of link\.traits 'boldness': Accepted: tag\n"):
        playing(Nosy, view_of())
