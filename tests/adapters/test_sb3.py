"""Empty slots must not change what stock SB3 learns from, or the returns that it reports."""

import json
from collections import Counter

import numpy as np
import pytest
from drivers import MORTAL, SMALL, Growing, episode, policy
from numpy.testing import assert_allclose, assert_array_equal

import gcl_env
from gcl_env import coordination_v0, minefield_v0
from gcl_env.core.errors import InputError
from gcl_env.worlds.coordination.view.observations import ALIVE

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


@pytest.mark.parametrize("max_agents", [24, 200])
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
        rows = monitor.load_results(tmp_path).dropna()
        assert sorted(zip(rows["r"], rows["l"], strict=True)) == expected
        assert monitor.ResultsWriter.write_row.__module__ == monitor.__name__


ROUNDS = {"network": "complete(n=20)", "game": np.ones((3, 3)), "max_cycles": 12, "reproduction": False}
HEIRS = ROUNDS | {"death_rate": 0.25, "successor": "stranger"}
TEAMS = {"size": 8, "mines": 12, "max_cycles": 12, "n_agents": 12}
# In each, the first lives or the last ones differ from the rest, and more end at once than the logger keeps.
UNEQUAL_LIVES = {
    "heirs": (coordination_v0, HEIRS | {"societies": 6}),
    "no heirs": (coordination_v0, ROUNDS | {"societies": 12, "death_rate": 0.1}),
    "births": (coordination_v0, {"max_cycles": 12, "birth_rate": 8, "max_agents": 160}),
    "worlds": (coordination_v0, HEIRS | {"societies": 12, "worlds": [{}, {"death_rate": 0.02}]}),
    "teams": (minefield_v0, TEAMS | {"societies": 16}),
}


@pytest.mark.filterwarnings("ignore:The environment is already wrapped with a `Monitor`")
@pytest.mark.parametrize(("name", "monitored"), [*((name, False) for name in UNEQUAL_LIVES), ("heirs", True)])
def test_logged_and_evaluated_means_are_those_of_all_agents(name, monitored):
    world, options = UNEQUAL_LIVES[name]
    reference, steps, lives = world.vector_env("SameStep", **options), 0, 0
    observations, info = reference.reset(seed=0)
    for _ in range(30 * 12):
        steps += info["active"].sum()
        observations, _, terminations, truncations, info = reference.step(policy(observations))
        lives += np.sum(terminations | truncations)

    env = vec_env.VecMonitor(world.sb3_env(**options)) if monitored else world.sb3_env(**options)
    logging, logged = sb3.A2C("MlpPolicy", env, seed=1), []
    logging._setup_learn(0)
    observations = env.reset()
    for _ in range(10):
        for _ in range(12):
            observations, _, dones, infos = env.step(policy(observations))
            logging._update_info_buffer(infos, dones)
        logged += [life["l"] for life in logging.ep_info_buffer]
    evaluated = [evaluation.evaluate_policy(Scripted(), env, 40, return_episode_rewards=True)[1] for _ in range(25)]
    assert [np.mean(logged), np.mean(evaluated)] == pytest.approx([steps / lives] * 2, rel=0.08)


@pytest.mark.parametrize(("world", "options"), UNEQUAL_LIVES.values(), ids=UNEQUAL_LIVES)
def test_each_life_is_reported_once_and_beside_an_end_flag(world, options):
    env, ended, reported = world.sb3_env(**options), [], []
    env.seed(0)
    observations = env.reset()
    for _ in range(4 * 12):
        observations, _, dones, infos = env.step(policy(observations))
        ended.append([info["life"] for info in infos if "life" in info])
        reported += [info["episode"] for info in infos if "episode" in info]
        assert not any("episode" in info for info, done in zip(infos, dones, strict=True) if not done)
    counts = Counter(map(id, reported))
    assert max(counts.values()) == 1 and all(id(life) in counts for lives in ended[:12] for life in lives)


@pytest.mark.parametrize(("world", "options"), [(coordination_v0, SMALL), (minefield_v0, {"max_cycles": 5})])
def test_where_no_life_ends_early_a_slot_reports_its_own(world, options):
    env, ends = world.sb3_env(societies=5, **options), []
    env.seed(0)
    observations = env.reset()
    for _ in range(2 * CYCLES):
        observations, _, _, infos = env.step(policy(observations))
        ends += [info for info in infos if "life" in info or "episode" in info]
    assert ends and all(info["episode"] is info["life"] for info in ends)


def test_no_seat_stays_empty_forever_where_teams_differ_in_size():
    env = minefield_v0.sb3_env(societies=16, worlds=[{"n_agents": 2}, {"n_agents": 3}], size=5, mines=8, max_cycles=9)
    env.seed(0)
    observations, has_reported = env.reset(), np.zeros(env.num_envs, bool)
    for _ in range(150):
        observations, _, _, infos = env.step(policy(observations))
        has_reported |= ["episode" in info for info in infos]
    assert has_reported.all()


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


@pytest.mark.parametrize(("world", "options"), [(coordination_v0, MORTAL), (minefield_v0, TEAMS)])
@pytest.mark.parametrize(
    "wrap",
    [vec_env.VecNormalize, lambda env: vec_env.VecFrameStack(vec_env.VecNormalize(env), 3)],
    ids=["normalized", "stacked"],
)
def test_the_living_buffer_keeps_the_steps_of_agents_under_wrappers(world, options, wrap):
    class Watched(vec_env.VecEnvWrapper):
        def reset(self):
            return self.venv.reset()

        def step_wait(self):
            acted.append(self.venv.society.active[self.venv.slots.argsort()])
            return self.venv.step_wait()

    env = wrap(Watched(world.sb3_env(societies=2, **options)))
    model = sb3.A2C("MlpPolicy", env, n_steps=15, seed=0, rollout_buffer_class=LivingRolloutBuffer)
    for _ in range(2):
        acted = []
        buffer = rollout(model, 15)[0]
        expected = buffer.advantages[np.array(acted)]
        [batch] = buffer.get()
        assert 0 < len(expected) < 15 * env.num_envs
        assert_array_equal(np.sort(batch.advantages), np.sort(expected))


def test_the_living_buffer_refuses_an_env_that_does_not_say_who_acted():
    model = sb3.A2C("MlpPolicy", "CartPole-v1", rollout_buffer_class=LivingRolloutBuffer)
    with pytest.raises(InputError, match="train on sb3_env"):
        model.learn(5)


def test_a_saved_model_goes_on_training_with_the_living_buffer(tmp_path):
    env = coordination_v0.sb3_env(**MORTAL)
    sb3.A2C("MlpPolicy", env, seed=0, rollout_buffer_class=LivingRolloutBuffer).learn(1).save(tmp_path / "model")
    model = sb3.A2C.load(tmp_path / "model", env, force_reset=False).learn(1, reset_num_timesteps=False)
    assert model.rollout_buffer.observations[:, ALIVE].all()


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
        reported += [(info["life"]["r"], info["life"]["l"]) for info in infos if "life" in info]
    assert sorted(reported) == sorted(expected) and len(expected) > env.num_envs
