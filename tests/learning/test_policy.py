import threading
import warnings

import numpy as np
import pytest

import gcl_env
from gcl_env import Policy, coordination_v0, minefield_v0

SMALL = {"network": "small_world(n=12, k=4)", "n_actions": 4, "max_cycles": 12, "runs": 2, "workers": 1}
TURNOVER = SMALL | {"death_rate": 0.1, "birth_rate": 2}


class PlaysItsAge:
    age = 0

    def act(self, me):
        self.age += 1
        return self.age % 4


def ages_in_an_array(observations, state):
    age = np.ones(len(observations), int) if state is None else state + 1
    return age % 4, age


def ages_in_lists(observations, state=None):
    past = [[*each, 0] for each in (state or {"past": [[]] * len(observations)})["past"]]
    return [len(each) % 4 for each in past], {"past": past}


def ages_on_an_unclear_axis(observations, state):
    age = np.ones((12, len(observations), 12), int) if state is None else state[0] + 1
    return age[0, :, 0] % 4, (age, None)


@pytest.mark.parametrize("model", [ages_in_an_array, ages_in_lists, ages_on_an_unclear_axis])
@pytest.mark.parametrize("more", [{}, {"successor": "stranger"}])
def test_hidden_state_follows_each_agent_through_births_and_deaths(model, more):
    expected = gcl_env.run(PlaysItsAge, **TURNOVER | more)
    assert np.array_equal(gcl_env.run(Policy(model), **TURNOVER | more).shares, expected.shares)


def test_hidden_state_begins_anew_in_each_trial():
    class Counts:
        def act(self, me):
            return (me.step + 1) % 4

    field = {"env": "minefield", "n_agents": 3, "size": 6, "mines": 3, "trials": 8, "runs": 2, "workers": 1}
    ours, expected = (gcl_env.run(learner, **field).records for learner in (Policy(ages_in_an_array), Counts))
    assert all(np.array_equal(ours[name], expected[name]) for name in expected)


@pytest.mark.parametrize("row", [[0.1, 0.2, 0.7, 0.0], [np.log(1), np.log(2), np.log(7), -np.inf]])
def test_actions_are_drawn_from_logits_or_probabilities(row):
    def model(observations):
        return np.tile(row, (len(observations), 1))

    options = SMALL | {"runs": 20}
    result = gcl_env.run(Policy(model), **options)
    assert result.shares.mean(axis=(0, 1)) == pytest.approx([0.1, 0.2, 0.7, 0], abs=0.03)
    assert np.array_equal(gcl_env.run(Policy(model), seeds=result.seeds[3:4], **SMALL).shares[0], result.shares[3])
    assert (gcl_env.run(Policy(model, deterministic=True), **SMALL).shares[..., 2] == 1).all()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda rows: np.zeros((len(rows), 3)), "an action or 4 logits for each"),
        (lambda rows: np.full((len(rows), 4), np.nan), "no action can be drawn"),
        (lambda rows: np.full(len(rows), 0.5), "must be a whole number"),
        (lambda rows, state: (np.zeros(len(rows)), np.zeros(5)), r"has the shape \(5,\)"),
        ("nowhere.zip", "no file"),
        (3, "Policy takes"),
    ],
)
def test_bad_models(model, message):
    with pytest.raises(ValueError, match=message):
        gcl_env.run(Policy(model), **SMALL)


class KeepsRows:
    def __init__(self):
        self.age = np.zeros(500, int)

    def __call__(self, observations):
        self.age[: len(observations)] += 1
        return self.age[: len(observations)] % 4


@pytest.mark.parametrize("wrap", [Policy, lambda model: model])
def test_state_that_a_model_keeps_by_itself_is_refused(wrap):
    with pytest.raises(ValueError, match=r"(?s)KeepsRows\.age changed.*in its state"):
        gcl_env.run(wrap(KeepsRows()), **SMALL)


class Client:
    def __init__(self, limit):
        self.lock, self.requests, self.limit = threading.Lock(), [], limit

    def ask(self, observations):
        if len(self.requests) == self.limit:
            raise ConnectionError
        self.requests.append(observations)
        return observations[:, 5:9].argmax(axis=1)


@pytest.mark.parametrize("workers", [1, 2])
def test_an_error_of_a_live_client_loses_only_the_run_under_way(workers, monkeypatch):
    monkeypatch.setattr("gcl_env.running.spreading._Lanes._threads_fall_short", lambda lanes: True)
    client, options = Client(limit=3 * 12 + 5), SMALL | {"runs": 40, "workers": workers}
    with pytest.raises(ConnectionError) as caught, warnings.catch_warnings(action="error"):
        gcl_env.run(Policy(client.ask, live_client=True), **options)
    expected = gcl_env.run("follower", **options | {"runs": 3})
    assert caught.value.finished.seeds == expected.seeds
    assert np.array_equal(caught.value.finished.shares, expected.shares)


def test_a_live_client_may_play_one_group():
    client = Client(limit=None)
    gcl_env.run(gcl_env.Mixed(learners=[Policy(client.ask, live_client=True), PlaysItsAge]), **SMALL)
    assert len(client.requests) == 2 * 12


def test_a_policy_plays_in_a_mixed_society_and_passes_the_checks():
    mixed, plain = (gcl_env.Mixed(learners=[each, "follower"]) for each in (Policy(ages_in_an_array), PlaysItsAge))
    assert np.array_equal(gcl_env.run(mixed, **TURNOVER).shares, gcl_env.run(plain, **TURNOVER).shares)
    gcl_env.check_learner(Policy(ages_in_an_array), max_cycles=6)


def test_a_recurrent_torch_module_is_shared_and_left_as_it_was():
    torch = pytest.importorskip("torch")

    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.core, self.drop, self.head = torch.nn.LSTM(21, 12), torch.nn.Dropout(), torch.nn.Linear(12, 4)

        def forward(self, observations, state=None):
            hidden, state = self.core(observations[None], state)
            self.last = logits = 30 * self.head(self.drop(hidden[0]))
            return logits, state

    class OneAgent:
        state = None

        def act(self, me):
            with torch.no_grad():
                hidden, self.state = net.core(torch.tensor(me.observation)[None, None], self.state)
                return int(net.head(hidden).argmax())

    torch.manual_seed(0)
    net = Net()
    net.head.bias.data[:] = 0
    net(torch.zeros(1, 21))[0].sum().backward()
    greedy = gcl_env.run(Policy(net, deterministic=True), **TURNOVER)
    assert net.training and np.array_equal(greedy.shares, gcl_env.run(OneAgent, **TURNOVER).shares)
    together = gcl_env.run(Policy(net), **TURNOVER)
    assert np.array_equal(gcl_env.run(Policy(net), seeds=together.seeds[1:], **TURNOVER).shares[0], together.shares[1])


@pytest.mark.parametrize(
    ("package", "algorithm", "policy"),
    [("stable_baselines3", "PPO", "MlpPolicy"), ("sb3_contrib", "RecurrentPPO", "MlpLstmPolicy")],
)
def test_an_sb3_model_its_file_and_its_predict_play_the_same_runs(package, algorithm, policy, tmp_path):
    kind = getattr(pytest.importorskip(package), algorithm)
    env = coordination_v0.sb3_env(network=SMALL["network"], n_actions=4, max_cycles=4, max_agents=16)
    model = kind(policy, env, n_steps=4, n_epochs=1, batch_size=64, seed=0).learn(64)
    model.save(tmp_path / "model")

    class OneAgent:
        state = None

        def act(self, me):
            action, self.state = model.predict(me.observation.copy(), self.state, deterministic=True)
            return action

    drawn = [
        gcl_env.run(each, **TURNOVER).shares for each in (Policy(model), Policy(tmp_path / "model"), model.predict)
    ]
    assert np.array_equal(drawn[0], drawn[1]) and np.array_equal(drawn[0], drawn[2])
    greedy = gcl_env.run(Policy(model, deterministic=True), **TURNOVER).shares
    assert np.array_equal(greedy, gcl_env.run(OneAgent, **TURNOVER).shares) and not np.array_equal(greedy, drawn[0])


def test_a_policy_plays_an_env_object():
    assert len(gcl_env.train(Policy(ages_in_an_array), minefield_v0.parallel_env(size=4, mines=1), 3).returns) == 3


def test_an_action_and_a_link_to_leave_may_come_as_a_pair():
    def parts(observations):
        return np.zeros(len(observations), int), np.ones(len(observations), int)

    world = SMALL | {"rewiring": "chosen", "record": "edges"}
    paired, stacked, staying = (
        gcl_env.run(Policy(model), **world).edges
        for model in (parts, lambda seen: np.column_stack(parts(seen)), lambda seen: parts(seen)[0])
    )
    assert paired.equals(stacked) and not paired.equals(staying)
