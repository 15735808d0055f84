"""Empty slots must not change what stock SB3 learns from, or the returns that it reports."""

import json

import numpy as np
import pytest
from drivers import MORTAL, SMALL, Growing, episode, policy
from numpy.testing import assert_allclose, assert_array_equal

import gcl_env
from gcl_env import coordination_v0, minefield_v0
from gcl_env.coordination.view.observations import ALIVE

sb3 = pytest.importorskip("stable_baselines3")
torch = pytest.importorskip("torch")
from stable_baselines3.common import evaluation, logger, monitor, vec_env  # noqa: E402

from gcl_env.adapters.sb3_training import LivingRolloutBuffer, LogMeasures  # noqa: E402

CYCLES = SMALL["max_cycles"]


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


class Scripted:
    def predict(self, observations, **ignored):
        return policy(observations), None


def true_lives(seeds, **options):
    """Each agent's return and number of steps, from the dict API."""
    reference, lives = Growing(**SMALL | options), []
    for seed in seeds:
        steps = episode(reference, seed)
        acting = np.array([8] + [len(step.rewards) for step in steps[:-1]])
        for agent in range(acting[-1]):
            earned = sum(step.rewards[agent] for step in steps if agent < len(step.rewards))
            lives.append((earned, np.sum(acting > agent)))
    return lives


def rollout(model, n_steps):
    callback = model._setup_learn(n_steps)[1]
    seats = model.env.slots
    model.collect_rollouts(model.env, callback, model.rollout_buffer, n_steps)
    return model.rollout_buffer, seats


def values(model, observations):
    with torch.no_grad():
        return model.policy.predict_values(torch.tensor(np.array(observations))).numpy()[:, 0]


def advantages(model, rewards, seen, final_value):
    """Generalized advantage estimation, for one stretch of one slot."""
    value = np.append(values(model, seen), final_value)
    errors = rewards + model.gamma * value[1:] - value[:-1]
    return [errors[t:] @ (model.gamma * model.gae_lambda) ** np.arange(len(errors) - t) for t in range(len(errors))]


@pytest.mark.parametrize("max_agents", [20, 200])
def test_ppo_learns_from_each_life_as_if_it_were_alone_and_nothing_from_a_wait(max_agents):
    options = SMALL | {"max_agents": max_agents}
    model = sb3.PPO("MlpPolicy", coordination_v0.sb3_env(**options), n_steps=CYCLES, batch_size=32, seed=3)
    model.policy.value_net.bias.data += 5  # With values near 0, a missing or a false bootstrap would not show.
    buffer, slots = rollout(model, CYCLES)

    # The same episode through the dict API, which has no slots.
    env = coordination_v0.parallel_env(**options)
    lives = {agent: ([seen], []) for agent, seen in env.reset(seed=3)[0].items()}
    for actions in buffer.actions[:, slots, 0]:
        observations, rewards, *_ = env.step(dict(zip(env.agents, actions, strict=False)))
        for agent, seen in observations.items():
            if agent in lives:
                lives[agent][1].append(rewards[agent])
            lives.setdefault(agent, ([], []))[0].append(seen)
    assert 8 < len(lives) < max_agents

    for slot, (seen, rewards) in zip(slots, lives.values(), strict=False):
        born = CYCLES - len(rewards)
        assert_array_equal(buffer.observations[born:, slot], seen[:-1])
        expected = advantages(model, np.array(rewards), seen[:-1], values(model, seen[-1:]))
        assert_allclose(buffer.advantages[born:, slot], expected, atol=1e-4)
        if born:  # No reward and no newborn's value reaches back into the wait.
            expected = advantages(model, np.zeros(born), np.zeros((born, len(seen[0])), np.float32), 0)
            assert_allclose(buffer.advantages[:born, slot], expected, atol=1e-4)
    empty = buffer.observations[..., ALIVE] == 0
    assert not buffer.observations[empty].any() and not buffer.rewards[empty].any()


def test_ppo_learns_no_worse_when_most_slots_stay_empty():
    options = {"network": "small_world(n=20, k=4)", "n_actions": 3, "max_cycles": 10, "habit": 0.5}

    def payoff_after_training(max_agents, seed):
        env = coordination_v0.sb3_env(max_agents=max_agents, private_labels=True, **options)
        model = sb3.PPO("MlpPolicy", env, n_steps=16, seed=seed).learn(8 * 16 * max_agents)
        result = gcl_env.run(lambda rows: model.predict(rows)[0], runs=20, workers=1, private_labels=True, **options)
        return result.payoff.mean()

    tight, roomy = (np.mean([payoff_after_training(cap, seed) for seed in range(2)]) for cap in (32, 96))
    assert tight > 0.1  # Random play earns about -0.18.
    assert roomy > tight - 0.1


@pytest.mark.filterwarnings("ignore:The environment is already wrapped with a `Monitor`")
@pytest.mark.parametrize("monitored", [False, True])
def test_reported_episodes_are_the_agents_lives(monitored, tmp_path):
    env, reported = coordination_v0.sb3_env(**SMALL), []
    if monitored:
        env = vec_env.VecMonitor(env, str(tmp_path))
    env.seed(3)
    observations = env.reset()
    for _ in range(3 * CYCLES):
        observations, _, _, infos = env.step(policy(observations))
        reported += [(info["episode"]["r"], info["episode"]["l"]) for info in infos if "episode" in info]
    env.close()
    expected = sorted(true_lives([3, None, None]))
    assert sorted(reported) == expected
    if monitored:
        rows = monitor.load_results(tmp_path)
        assert sorted(zip(rows["r"], rows["l"], strict=True)) == expected
        assert len((tmp_path / "monitor.csv").read_text().splitlines()) == 2 + len(expected)


def test_the_loggers_window_favors_no_age():
    # The logger keeps the last 100 lives, and here about 150 end at once.
    options = {"max_cycles": 8, "birth_rate": 8, "max_agents": 160}
    model = sb3.PPO("MlpPolicy", coordination_v0.sb3_env(**options), n_steps=8, seed=0)
    logged, founders = [], []
    for _ in range(10):
        rollout(model, 8)
        logged += [life["l"] == 8 for life in model.ep_info_buffer]
        founders.append(100 / np.count_nonzero(model.rollout_buffer.observations[-1, :, ALIVE]))
    assert np.mean(founders) < 0.7
    assert np.mean(logged) == pytest.approx(np.mean(founders), abs=0.05)


def test_evaluate_policy_finishes_and_counts_only_lives():
    env = coordination_v0.sb3_env(**SMALL | {"max_agents": 40})
    env.seed(3)
    returns, lengths = evaluation.evaluate_policy(Scripted(), env, return_episode_rewards=True)
    assert len(returns) == 10
    assert set(zip(returns, lengths, strict=True)) <= set(true_lives([3] + [None] * 30, max_agents=40))


def test_training_repeats_from_its_seed():
    def weights(seed):
        model = sb3.PPO("MlpPolicy", coordination_v0.sb3_env(**SMALL), n_steps=16, n_epochs=1, seed=seed)
        return model.learn(2 * 16 * 20).policy.parameters_to_vector()

    assert_array_equal(weights(0), weights(0))
    assert not np.array_equal(weights(0), weights(1))


def test_an_off_policy_algorithm_sees_no_end_but_that_of_a_wait():
    model = sb3.DQN("MlpPolicy", coordination_v0.sb3_env(**SMALL), buffer_size=400, seed=3).learn(400)
    buffer = model.replay_buffer
    terminal = (buffer.dones == 1) & (buffer.timeouts == 0)
    alive = buffer.observations[..., ALIVE] == 1
    assert terminal.any() and not (terminal & alive).any()
    assert_array_equal(buffer.next_observations[..., ALIVE] == 1, alive)


def test_with_the_living_buffer_empty_slots_change_nothing_in_a_minibatch():
    def minibatches(max_agents):
        env = coordination_v0.sb3_env(societies=3, **SMALL | {"max_agents": max_agents})
        model = sb3.PPO(
            "MlpPolicy", env, n_steps=CYCLES, batch_size=32, seed=3, rollout_buffer_class=LivingRolloutBuffer
        )
        model.policy.action_net.bias.data[0] = 100  # Sampling would draw differently for more slots.
        batches = list(rollout(model, CYCLES)[0].get(32))
        rows = torch.cat([torch.column_stack([each.observations, each.advantages, each.returns]) for each in batches])
        return [len(each.actions) for each in batches], rows.numpy()[np.lexsort(rows.numpy().T[::-1])]

    (sizes, rows), (roomy_sizes, roomy_rows) = minibatches(40), minibatches(160)
    assert sizes == roomy_sizes and 32 >= max(sizes) >= min(sizes) > 16 and rows[:, ALIVE].all()
    assert_allclose(rows, roomy_rows, atol=1e-4)


@pytest.mark.parametrize("algorithm", ["PPO", "A2C"])
@pytest.mark.parametrize(
    ("world", "options", "measure"),
    [
        (coordination_v0, MORTAL | {"rewiring": "chosen"}, "final_consensus"),
        (minefield_v0, {"n_agents": 2, "max_cycles": 5}, "success"),
    ],
)
def test_training_logs_the_measures(algorithm, world, options, measure, tmp_path):
    env = world.sb3_env(societies=8, **options)
    model = getattr(sb3, algorithm)("MlpPolicy", env, n_steps=CYCLES, seed=0, rollout_buffer_class=LivingRolloutBuffer)
    model.set_logger(logger.configure(str(tmp_path), ["json"]))
    model.learn(CYCLES * env.num_envs, LogMeasures(), log_interval=1)
    logged = json.loads((tmp_path / "progress.json").read_text().splitlines()[0])
    assert len(env.finished) >= 8
    assert logged[f"rollout/{measure}"] == pytest.approx(np.mean([each[measure] for each in env.finished]))


def test_with_deaths_each_life_is_one_episode_with_its_own_return():
    reference, expected = coordination_v0.parallel_env(**MORTAL), []
    for seed in 3, None:
        seen, paid = reference.reset(seed=seed)[0], {}
        while acting := reference.agents:
            seen, rewards, *_ = reference.step({agent: policy(seen[agent][None])[0] for agent in acting})
            for agent in acting:
                paid.setdefault(agent, []).append(rewards[agent])
        expected += [(sum(rewards), len(rewards)) for rewards in paid.values()]

    env, reported = coordination_v0.sb3_env(societies=2, **MORTAL), []
    env.seed(3)
    observations = env.reset()
    for _ in range(CYCLES):
        observations, _, _, infos = env.step(policy(observations))
        reported += [(info["episode"]["r"], info["episode"]["l"]) for info in infos if "episode" in info]
    assert sorted(reported) == sorted(expected) and len(expected) > env.num_envs
