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


@pytest.mark.parametrize(
    ("row", "output"), [([0.1, 0.2, 0.7, 0.0], "probabilities"), ([np.log(1), np.log(2), np.log(7), -np.inf], None)]
)
def test_actions_are_drawn_from_logits_or_probabilities(row, output):
    def model(observations):
        return np.tile(row, (len(observations), 1))

    options = SMALL | {"runs": 20}
    result = gcl_env.run(policy := Policy(model, output=output), **options)
    assert result.shares.mean(axis=(0, 1)) == pytest.approx([0.1, 0.2, 0.7, 0], abs=0.03)
    assert np.array_equal(gcl_env.run(policy, seeds=result.seeds[3:4], **SMALL).shares[0], result.shares[3])
    assert (gcl_env.run(Policy(model, deterministic=True), **SMALL).shares[..., 2] == 1).all()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda rows: np.zeros((len(rows), 3)), "an action or 4 logits for each"),
        (lambda rows: np.full((len(rows), 4), np.nan), "no action can be drawn"),
        (lambda rows: np.full(len(rows), 0.5), "must be a whole number"),
        (lambda rows, state: (np.zeros(len(rows)), np.zeros(5)), r"has the shape \(5,\)"),
        (lambda rows: np.full((len(rows), 4), 0.25), 'output="logits"'),
        (lambda rows, mask=None: (np.zeros(len(rows)), np.zeros((len(rows), 1))), "recurrent=False"),
        (lambda rows, h=0: (np.zeros(len(rows)), rows + h), "recurrent=True"),
        (lambda *given: (np.zeros(len(given[0])), given[0]), "recurrent=True"),
        (lambda rows, state=None: (np.zeros(len(rows)), rows, rows), "recurrent=True"),
        ("nowhere.zip", "no file"),
        (3, "Policy takes"),
    ],
)
def test_bad_models(model, message):
    with pytest.raises(ValueError, match=message):
        gcl_env.run(Policy(model), **SMALL)


def test_rows_are_what_output_says():
    def model(observations):
        return np.tile([1.0, 0, 0, 0], (len(observations), 1))

    def share(output, model=model):
        return gcl_env.run(Policy(model, output=output), **SMALL | {"runs": 20}).shares[..., 0].mean()

    assert share("probabilities") == 1 and share("logits") == pytest.approx(np.e / (np.e + 3), abs=0.03)
    for wrong in lambda rows: 0 * model(rows), lambda rows: 2 * model(rows) - 0.25:
        with pytest.raises(ValueError, match="add up to 1"):
            share("probabilities", wrong)
    with pytest.raises(ValueError, match="did you mean 'probabilities'"):
        share("probability")


def test_recurrent_answers_the_question():
    def hidden(*given):
        return ages_in_an_array(*given, *[None][len(given) - 1 :])

    assert np.array_equal(
        *(gcl_env.run(each, **TURNOVER).shares for each in (Policy(hidden, recurrent=True), PlaysItsAge))
    )
    assert (gcl_env.run(Policy(hidden, recurrent=False), **SMALL).shares[..., 1] == 1).all()


def test_a_graph_network_gets_its_own_runs_links_and_a_state_for_newborns():
    def neighbors_ages(observations, edge_index, age):
        age = np.ones(len(observations), int) if age is None else age + 1
        return np.bincount(edge_index[1], age[edge_index[0]], len(age)) % 4, age

    class Plain:
        handles_turnover = True

        def reset(self, spec, seeds):
            self.age = gcl_env.AgentMemory(dtype=int)

        def act(self, view):
            actions, self.age.of(view)[:] = neighbors_ages(view.behavior, view.edge_index, self.age.of(view))
            return actions

        def learn(self, view):
            pass

    policy = Policy(neighbors_ages, initial_state=lambda count: np.zeros(count, int))
    expected = gcl_env.run(Plain, edge_index=True, **TURNOVER)
    assert np.array_equal(gcl_env.run(policy, edge_index=True, **TURNOVER).shares, expected.shares)
    env, player = coordination_v0.array_env(edge_index=True), gcl_env.make_learner(policy)
    player.reset(env.reset([0, 1]).spec, [0, 1])
    assert np.array_equal(player.act(env.view), env.view.degree % 4)
    for given, options, message in (policy, {}, "edge_index=True"), (neighbors_ages, {"edge_index": True}, "initial_"):
        with pytest.raises(ValueError, match=message):
            gcl_env.run(given, **TURNOVER | options)


def illegal_moves(policy):
    env, player, count = minefield_v0.array_env(size=3, mines=0), gcl_env.make_learner(policy), 0
    player.reset(env.reset([0, 1]).spec, [0, 1])
    for _ in range(40):
        actions = player.act(view := env.view).astype(int)
        count += (view.acts & ~view.action_mask[[0, 1], actions]).sum()
        env.step(actions)
    return count


def test_a_model_that_names_the_action_mask_gets_it():
    assert illegal_moves(lambda rows, action_mask: action_mask.argmax(axis=1)) == 0
    assert illegal_moves(lambda rows, action_mask: action_mask.argmin(axis=1)) > 0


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
    monkeypatch.setattr("gcl_env.experiments.pool.pool.Pool._threads_fall_short", lambda pool: True)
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


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_wrapped_compiled_or_scripted_module_keeps_its_memory():
    torch = pytest.importorskip("torch")

    class Counts(torch.nn.Module):
        def forward(self, observations, ages: torch.Tensor | None = None):
            if ages is None:
                ages = torch.zeros(observations.shape[0], 2)
            return (ages[:, 0].long() + 1) % 4, ages + 1

    expected = gcl_env.run(PlaysItsAge, **TURNOVER).shares
    traced = torch.jit.trace(Counts(), (torch.zeros(3, 21), torch.zeros(3, 2)))
    for model in (
        torch.nn.DataParallel(Counts()),
        torch.compile(Counts(), backend="eager"),
        torch.jit.script(Counts()),
        Policy(traced, initial_state=lambda count: torch.zeros(count, 2)),
    ):
        assert np.array_equal(gcl_env.run(model, **TURNOVER).shares, expected)


def test_probabilities_play_alike_in_each_precision():
    torch = pytest.importorskip("torch")

    class Fixed(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.logits = torch.nn.Parameter(torch.tensor([0.7, 0.1, 0.1, 0.1]).log())

        def forward(self, observations):
            return self.logits.softmax(0).expand(len(observations), 4)

    for kind in torch.float32, torch.float16, torch.bfloat16:
        policy = Policy(Fixed().to(kind), output="probabilities")
        assert gcl_env.run(policy, **SMALL | {"runs": 10}).shares[..., 0].mean() == pytest.approx(0.7, abs=0.04)


@pytest.mark.parametrize("algorithm", ["PPO", "DQN"])
def test_a_saved_sb3_model_plays_on_the_observations_that_it_was_trained_on(algorithm, tmp_path):
    kind = getattr(pytest.importorskip("stable_baselines3"), algorithm)
    from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

    def trained(wrap):
        env = wrap(coordination_v0.sb3_env(network=SMALL["network"], n_actions=4, max_cycles=8, max_agents=16))
        sizes = {"n_steps": 4, "n_epochs": 1} if algorithm == "PPO" else {"buffer_size": 200}
        (model := kind("MlpPolicy", env, seed=0, **sizes).learn(64)).save(tmp_path / "model")
        return model

    def shares(model, **more):
        return gcl_env.run(Policy(model, deterministic=True, **more), **SMALL).shares

    file = tmp_path / "model.zip"
    for wrap in lambda env: env, lambda env: VecNormalize(env, norm_obs=False):
        assert np.array_equal(shares(trained(wrap)), shares(file))
    model = trained(VecNormalize)
    model.env.save(tmp_path / "statistics.pkl")
    assert np.array_equal(shares(model), shares(file, normalize=tmp_path / "statistics.pkl"))
    assert not np.array_equal(shares(model), shares(file, normalize=False))
    for bare in file, kind.load(file), kind.load(file, model.env.venv):
        with pytest.raises(ValueError, match="VecNormalize"):
            Policy(bare)
    with pytest.raises(ValueError, match="VecFrameStack"):
        shares(trained(lambda env: VecFrameStack(env, 3)), normalize=False)


def test_a_maskable_sb3_model_gets_the_masks():
    kind = pytest.importorskip("sb3_contrib").MaskablePPO
    assert illegal_moves(kind("MlpPolicy", minefield_v0.single_agent_env(size=3, mines=0), seed=0)) == 0
