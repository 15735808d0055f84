"""Deep RL as its users write it: each learner runs as meant, or is refused with a remedy that works."""

import random
from collections import deque
from functools import partial

import numpy as np
import pytest

import gcl_env
from gcl_env import coordination_v0, per_society

torch = pytest.importorskip("torch")
SMALL = {"network": "small_world(n=6, k=2)", "n_actions": 3, "max_cycles": 8, "runs": 2, "workers": 1}
WIDTH = coordination_v0.array_env(n_actions=3).spec.observation_space.shape[0]


def network(width=8):
    return torch.nn.Sequential(torch.nn.Linear(WIDTH, width), torch.nn.Dropout(0.1), torch.nn.Linear(width, 3))


class Dqn:
    def act(self, me):
        self.seen = torch.tensor(me.observation)
        return random.randrange(3) if random.random() < 0.2 else self.net(self.seen).argmax().item()

    def learn(self, me):
        self.buffer.append((self.seen, me.played, me.reward))
        if len(self.buffer) >= 3:
            loss = sum((self.net(seen)[action] - pay) ** 2 for seen, action, pay in random.sample(self.buffer, 3))
            self.optimizer.zero_grad(), loss.backward(), self.optimizer.step()


class Independent(Dqn):
    def __init__(self, net=None):
        self.net, self.buffer = net or network(), deque(maxlen=100)
        self.optimizer = torch.optim.SGD(self.net.parameters(), 0.01)


class Together(Dqn):
    net = per_society(network)
    optimizer = per_society(lambda net: torch.optim.SGD(net.parameters(), 0.01))
    buffer = per_society(deque)


class OnlyActs:
    def __init__(self, net):
        self.net = net

    def act(self, me):
        return int(self.net.eval()(torch.tensor(me.observation)).argmax())


def networks_in(learner):
    result = gcl_env.run(learner, keep_learners=True, reproduction=False, **SMALL)
    assert np.array_equal(result.shares[1], gcl_env.run(learner, seeds=[1], reproduction=False, **SMALL).shares[0])
    return len({id(agent.net) for run in result.learners for agent in run.agents})


def test_there_are_as_many_networks_as_the_code_says():
    read_only = [partial(OnlyActs, net=network(1000)), OnlyActs(network(1000))]
    assert list(map(networks_in, [Independent, Together, *read_only])) == [12, 2, 1, 1]


@pytest.mark.parametrize("width", [8, 10_000])
def test_a_network_that_all_runs_would_train_is_refused_whatever_its_size(width):
    class OnTheClass(Dqn):
        net, buffer = network(width), per_society(deque)
        optimizer = torch.optim.SGD(net.parameters(), 1e-5)

    instance = Independent(network(width))
    before = instance.net[0].weight.clone()
    for learner in OnTheClass, partial(Independent, net=network(width)), instance:
        with pytest.raises(ValueError, match=r"(?s)net .*changed.*per_society"):
            gcl_env.run(learner, **SMALL)
    assert torch.equal(before, instance.net[0].weight)
