"""The strongest PPO that we have: one recurrent policy, shared by all agents, trained on all tasks of learning-v1.

It differs from the stock PPO of examples/suite_ppo.py in two ways. One small network is applied to each action, so it
treats all labels alike. And in training, rewards are divided so that an agent can tell what it did for the others. Its
inputs and settings were chosen in a few trials on learning-v0. Needs torch.

Arrays have the agents on their last axis, where torch is quickest with so few features.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import gcl_env
from gcl_env import coordination_v0, tasks_v0
from gcl_env.experiments.benchmark.arena import CONSENSUS, Arena
from gcl_env.experiments.benchmark.suite import SUITES

TASKS = SUITES["learning-v1"].tasks
N_INPUTS, N_OF_AGENT = 17, 10
"""For each action. The first `N_OF_AGENT` are the same for all actions, and the very first is 1 for a living agent."""
SHARES = 1
"""The place of the neighbors' last actions among the inputs about an action."""
N_CRITIC_INPUTS = N_OF_AGENT + 3 + len(TASKS)


@dataclass(frozen=True)
class Settings:
    societies: int = 6
    """For each task."""
    window: int = 10
    """Generations between updates. It must divide the length of an episode."""
    epochs: int = 2
    minibatches: int = 6
    rate: float = 0.01
    discount: float = 0.9
    trace: float = 0.8
    clip: float = 0.2
    entropy: float = 0.02
    width: int = 16
    memory: int = 8


def inputs_of(observations: NDArray[np.float32], spec: Any) -> Tensor:
    """By input, action and agent, from the present observation alone. Pay is scaled to the game's range."""
    seen = {name: observations.T[columns] for name, columns in spec.observation_parts.items()}
    played, shares, behavior, behaviors = (
        seen[name][: spec.n_actions] for name in ("played", "neighbor_played", "behavior", "neighbor_behavior")
    )
    least, most = seen["payoff_range"]
    most = np.maximum(most, least + 1e-6)  # An empty slot shows zeros.
    pay, usual_pay = ((seen[name] - least) / (most - least) * played.sum(axis=0) for name in ("reward", "payoff"))
    agreement = (played * shares).sum(axis=0)
    pay_per_match = np.minimum(pay / np.maximum(agreement, 0.01), 1.5)
    of_agent = (
        1,
        (2 * seen["role"] - 1) * (spec.n_roles - 1),
        spec.in_pairs,
        seen["recency"] ** 0.5,
        4 * seen["solitude"],
    )
    of_agent += 2 * pay - 1, 2 * usual_pay - 1, 2 * agreement - 1, 2 * (pay - agreement)
    of_agent += (2 * (pay > agreement + 0.001),)  # Then mismatches must have paid something.
    of_action = played, 2 * shares, played * (2 * pay - 1), played * (agreement > 0) * (4 * pay_per_match - 2)
    of_action += behavior, 2 * behaviors, 2 * (shares - shares.max(axis=0))
    inputs = np.empty((N_INPUTS, spec.n_actions, len(observations)), np.float32)
    for row, values in zip(inputs, of_agent + of_action, strict=True):
        row[:] = values
    return torch.from_numpy(inputs)


class Layer(nn.Module):
    """A linear map of the first axis. The input that is always 1 stands in for a bias."""

    def __init__(self, n_in: int, n_out: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(n_out, n_in) * gain / n_in**0.5)

    def forward(self, inputs: Tensor) -> Tensor:
        return (self.weight @ inputs.flatten(1)).view(-1, *inputs.shape[1:])


class Actor(nn.Module):
    """A layer for each action, whose maxima over the actions go into a layer for the agent. That one decides how much
    each input and hidden number of an action adds to the action's logit.

    Each action of each agent has `memory` gated hidden numbers. As in a minimal GRU, the gates depend
    on the inputs alone, so that nearly all of training is done for many generations at once.
    """

    def __init__(self, width: int, memory: int) -> None:
        super().__init__()
        self.memory, n_of_action = memory, N_INPUTS - N_OF_AGENT + memory
        self.of_action, self.of_agent = Layer(N_INPUTS + memory, width), Layer(N_OF_AGENT + width, 3 * width)
        self.attention = Layer(3 * width, n_of_action + width, 0.01)
        # Among agents who play at random no action is better than another, and in pairs training may never get past
        # that. So the policy begins with a leaning toward the actions that it has seen neighbors play.
        self.leaning = nn.Parameter(torch.zeros(n_of_action + width, 1, 1))
        self.leaning.data[SHARES] = 0.5
        self.keep, self.proposal = Layer(N_INPUTS, memory, 0.3), Layer(N_INPUTS, memory, 0.1)
        # The hidden numbers begin as moving averages of the first four inputs about an action, short and long.
        numbers = torch.arange(memory)
        self.proposal.weight.data[numbers, N_OF_AGENT + numbers % 4] = 1
        self.keep.weight.data[:, 0] = 2.0 * (numbers // 4) - 0.5
        self.leaning.data[N_INPUTS - N_OF_AGENT + SHARES : n_of_action : 4] = 1

    def logits(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and the state. Axes are input, time, action and agent."""
        keep, states = self.keep(inputs).sigmoid() * inputs[0], []  # An empty slot forgets its last holder.
        for proposal, kept in zip(self.proposal(inputs).unbind(1), keep.unbind(1), strict=True):
            states.append(state)
            state = torch.lerp(proposal, state, kept)
        inputs = torch.cat([inputs, torch.stack(states, 1)])
        hidden = self.of_action(inputs).relu_()
        context = self.of_agent(torch.cat([inputs[:N_OF_AGENT, :, 0], hidden.amax(2)])).relu_()
        weighed = (self.attention(context) + self.leaning)[:, :, None] * torch.cat([inputs[N_OF_AGENT:], hidden])
        return weighed.sum(0), state

    def act(self, inputs: Tensor, state: Tensor, rng: np.random.Generator) -> tuple[NDArray[np.int64], Tensor]:
        logits, state = self.logits(inputs[:, None], state)
        running = logits[0].softmax(0).numpy().cumsum(axis=0)
        return (running[:-1] <= rng.random(inputs.shape[-1])).sum(axis=0), state

    def forward(self, observations: Tensor, state: Tensor | None, rng: np.random.Generator, spec: Any) -> Any:
        """As `gcl_env.Policy` calls it."""
        state = torch.zeros(self.memory, spec.n_actions, len(observations)) if state is None else state.permute(2, 1, 0)
        actions, state = self.act(inputs_of(observations.numpy(), spec), state, rng)
        return actions, state.permute(2, 1, 0)


def on_the_commonest_action(society: Any) -> NDArray[np.bool_]:
    """Its mean is the consensus, but unlike that it tells each agent what its own part was."""
    return society.played == np.bincount(society.played).argmax()


def contributes(society: Any) -> NDArray[np.bool_]:
    """To a public good. The mean of this is close to the score."""
    return society.played == 0


def shared_pay(society: Any, arena: Arena) -> NDArray[np.float64]:
    """The task's reward, with the same mean, but two of the learner's agents split what their link pays them."""
    is_own, owner, neighbor = society.group == 0, society.owner, society.neighbor
    given = society.link_reward * (is_own[owner] & is_own[neighbor]) / 2
    gained = np.bincount(neighbor, given, society.n_agents) - np.bincount(owner, given, society.n_agents)
    return arena.scores((society.reward + gained) * is_own.sum() / max(society.link_played[is_own[owner]].sum(), 1))


class Steps(NamedTuple):
    """A window of play. The last axis of each tensor runs over slots."""

    inputs: Tensor
    state: Tensor
    choices: Tensor
    critic_inputs: Tensor
    advantages: Tensor
    returns: Tensor
    log_chances: Tensor


def chances(actor: Actor, inputs: Tensor, state: Tensor, choices: Tensor) -> tuple[Tensor, Tensor]:
    """By time and slot: the log-probability of these choices, and the entropy of the action."""
    logs = actor.logits(inputs, state)[0].log_softmax(1)
    return logs.gather(1, choices[:, None])[:, 0], -(logs.exp() * logs).sum(1)


class Task:
    """Some societies of one task, which are played a window at a time."""

    def __init__(self, name: str, settings: Settings, memory: int, rng: np.random.Generator) -> None:
        worlds = tasks_v0.worlds(name, "learning-v1")
        for world, arena in zip(worlds, TASKS[name].values(), strict=True):
            is_for_consensus = arena.measure == CONSENSUS or name == "pairs"
            world["reward"] = on_the_commonest_action if is_for_consensus else partial(shared_pay, arena=arena)
        worlds = [world | {"reward": contributes} for world in worlds] if name == "commons" else worlds
        self.envs = coordination_v0.vector_env("Disabled", societies=settings.societies, worlds=worlds)
        self.place = list(TASKS).index(name)
        self.settings, self.memory, self.rng = settings, memory, rng
        self.length = worlds[0]["max_cycles"]
        self.begin()
        # First episodes are cut short by different amounts, so that each update sees all stages of an episode.
        self.end -= self.place * settings.window % self.length

    def begin(self) -> None:
        self.observations, info = self.envs.reset(seed=int(self.rng.integers(10**15)))
        self.active, self.spec = info["active"], self.envs.society.view().spec
        self.state = torch.zeros(self.memory, self.spec.n_actions, self.envs.num_envs)
        self.rewards, self.time, self.end = np.zeros(self.envs.num_envs), 0, self.length

    @torch.no_grad()
    def play(self, actor: Actor, critic: nn.Module) -> Steps:
        if self.time == self.end:
            self.begin()
        window, n_slots, first_state = self.settings.window, self.envs.num_envs, self.state
        inputs = np.zeros((N_INPUTS, window + 1, self.spec.n_actions, n_slots), np.float32)
        choices, rewards = np.zeros((window, n_slots), np.int64), np.zeros((window + 1, n_slots), np.float32)
        rewards[0] = self.rewards
        for t in range(window):
            rows = np.flatnonzero(self.active)
            rows = slice(None) if len(rows) == n_slots else rows
            now = inputs_of(self.observations[rows], self.spec)
            inputs[:, t][..., rows] = now.numpy()
            choices[t, rows], state = actor.act(now, self.state[..., rows], self.rng)
            self.state = torch.zeros_like(self.state)
            self.state[..., rows] = state
            self.observations, paid, _, truncated, info = self.envs.step(choices[t])
            rewards[t + 1, rows] = paid[rows]
            self.active = info["active"]
        inputs[:, window] = inputs_of(self.observations, self.spec).numpy() * (self.active | truncated)
        self.rewards, self.time = rewards[window], self.time + window

        used = np.flatnonzero(inputs[0, :window, 0].any(axis=0))
        critic_inputs = torch.from_numpy(self._critic_inputs(inputs, rewards).take(used, -1))
        seen, chosen = (torch.from_numpy(each.take(used, -1)) for each in (inputs[:, :window], choices))
        values = critic(critic_inputs)[0]
        advantages = self._advantages(torch.from_numpy(rewards[1:, used]), values, critic_inputs[0])
        logs, _ = chances(actor, seen, state := first_state[..., used], chosen)
        return Steps(seen, state, chosen, critic_inputs[:, :-1], advantages, advantages + values[:-1], logs)

    def _critic_inputs(self, inputs: NDArray[np.float32], rewards: NDArray[np.float32]) -> NDArray[np.float32]:
        """Only the critic is told the task, the generation, and the last reward of the agent and of its society."""
        by_society = len(rewards), self.settings.societies, -1
        living = inputs[0, :, 0].reshape(by_society).sum(axis=2)
        means = rewards.reshape(by_society).sum(axis=2) / np.maximum(living, 1)
        known = np.zeros((N_CRITIC_INPUTS, *rewards.shape), np.float32)
        known[:N_OF_AGENT], known[N_OF_AGENT] = inputs[:N_OF_AGENT, :, 0], rewards
        known[N_OF_AGENT + 1] = means.repeat(rewards.shape[1] // self.settings.societies, axis=1)
        known[N_OF_AGENT + 2] = np.arange(self.time - self.settings.window, self.time + 1)[:, None] / self.length
        known[N_OF_AGENT + 3 + self.place] = 1
        return known

    def _advantages(self, rewards: Tensor, values: Tensor, alive: Tensor) -> Tensor:
        """Values are in units of one generation's reward. No action causes a death, so a last step is left neutral."""
        discount, trace = self.settings.discount, self.settings.trace
        following = torch.lerp(values[:-1], values[1:], alive[1:])
        advantages = ((1 - discount) * rewards + discount * following - values[:-1]) * alive[:-1]
        for t in reversed(range(len(advantages) - 1)):
            advantages[t] += discount * trace * advantages[t + 1] * alive[t]
        return advantages


def minibatches(played: list[Steps], count: int) -> list[list[Steps]]:
    """Each has a share of the slots of every task, joined where tasks have the same number of actions."""
    batches: list[list[Steps]] = [[] for _ in range(count)]
    for n_actions in sorted({steps.inputs.shape[2] for steps in played}):
        alike = [steps for steps in played if steps.inputs.shape[2] == n_actions]
        joined = [torch.cat(parts, -1).numpy() for parts in zip(*alike, strict=True)]
        for batch, slots in zip(batches, torch.randperm(joined[0].shape[-1]).tensor_split(count), strict=True):
            batch.append(Steps(*(torch.from_numpy(part.take(slots.numpy(), -1)) for part in joined)))
    return batches


def loss_of(steps: Steps, actor: Actor, critic: nn.Module, spread: float, clip: float, bonus: float) -> Tensor:
    """Summed over the steps of living agents."""
    logs, entropy = chances(actor, steps.inputs, steps.state, steps.choices)
    ratio, advantages = (logs - steps.log_chances).exp(), steps.advantages / spread
    gain = torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)
    error = (critic(steps.critic_inputs)[0] - steps.returns).square()
    return ((error - gain - bonus * entropy) * steps.critic_inputs[0]).sum()


def trained(seed: int, budget: int) -> gcl_env.Policy:
    """Train until agents have taken `budget` steps in all. The rate falls to 0 over the second half."""
    settings = Settings()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Tiny probabilities would otherwise be slow to work with.
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    actor = Actor(settings.width, settings.memory)
    critic = nn.Sequential(Layer(N_CRITIC_INPUTS, 32), nn.ReLU(), Layer(32, 32), nn.ReLU(), Layer(32, 1, 0.1))
    optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], betas=(0.9, 0.99), fused=True)
    tasks, taken = [Task(name, settings, actor.memory, rng) for name in TASKS], 0
    while (left := 1 - taken / budget) > 0:
        played = [task.play(actor, critic) for task in tasks]
        n_steps = sum(int(steps.critic_inputs[0].sum()) for steps in played)
        spread = (sum(float(steps.advantages.square().sum()) for steps in played) / n_steps) ** 0.5
        optimizer.param_groups[0]["lr"] = settings.rate * min(1, 2 * left)
        for batch in minibatches(played, settings.minibatches) * settings.epochs:
            optimizer.zero_grad()
            for steps in batch:
                loss = loss_of(steps, actor, critic, spread, settings.clip, settings.entropy)
                (loss * settings.minibatches / n_steps).backward()
            for network in actor, critic:
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
        taken += n_steps
    torch.set_flush_denormal(False)
    return gcl_env.Policy(actor, recurrent=True)
