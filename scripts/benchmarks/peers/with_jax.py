"""`collective_q` without reproduction in JAX: jitted, mapped over runs and scanned over generations.

A fixed graph needs no padding, which is JAX's best case. Compiling is not timed, and the best batch size counts.

    python with_jax.py AGENTS
"""

import json
import sys
import time

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np

N_ACTIONS, MAX_CYCLES, ALPHA, MU0, K = 10, 100, 0.1, 0.144, 0.1


def best_action(values, behavior, draw):
    """The best of each row, with ties going to the own behavior and else to the one that `draw` picks."""
    is_best = values == values.max(-1, keepdims=True)
    place = jnp.cumsum(is_best, -1, dtype=jnp.int8)
    drawn = (place <= (draw * place[:, -1]).astype(jnp.int8)[:, None]).sum(-1)
    own_is_best = jnp.take_along_axis(is_best, behavior[:, None], -1)[:, 0]
    return jnp.where(own_is_best, behavior, drawn)


def simulator(graph):
    n_agents = len(graph)
    owner, neighbor = np.array(sorted(graph.to_directed().edges)).T

    def link_rewards(action):
        return jnp.where(action[owner] == action[neighbor], 1.0, -1.0)

    def vote(q, behavior, rate, link_draw, agent_draw):
        # One draw decides whether a link explores, and what is left of it picks the action.
        greedy = best_action(q, behavior[owner], (link_draw - rate) / (1 - rate))
        ballots = jnp.where(link_draw < rate, (link_draw / rate * N_ACTIONS).astype(int), greedy)
        return best_action(jnp.zeros((n_agents, N_ACTIONS), int).at[owner, ballots].add(1), behavior, agent_draw)

    def imitate(played, payoff, draw):
        # Each passing neighbor gets a random ticket that ends in its action, and the highest ticket wins.
        fermi = jax.nn.sigmoid((payoff[neighbor] - payoff[owner]) / K)
        tickets = jnp.where(draw < fermi, (draw / fermi * 2**20).astype(int) * N_ACTIONS + played[neighbor], -1)
        highest = jax.ops.segment_max(tickets, owner, n_agents, indices_are_sorted=True)
        return jnp.where(highest >= 0, highest % N_ACTIONS, played)

    def step(carried, now):
        (q, behavior), (key, generation) = carried, now
        link_key, agent_key = jax.random.split(key)
        ballot_draw, imitation_draw = jax.random.uniform(link_key, (2, len(owner)))
        rate = MU0 / jnp.log10(1.0 + generation)
        played = vote(q, behavior, rate, ballot_draw, jax.random.uniform(agent_key, (n_agents,)))
        reward = link_rewards(played)
        q += ALPHA * jax.nn.one_hot(played[owner], N_ACTIONS) * (reward[:, None] - q)
        payoff = jax.ops.segment_sum(link_rewards(behavior) + reward, owner, n_agents, indices_are_sorted=True)
        consensus = jnp.bincount(played, length=N_ACTIONS).max() / n_agents
        return (q, imitate(played, payoff, imitation_draw)), consensus

    def one_run(key):
        start_key, step_key = jax.random.split(key)
        start = jnp.zeros((len(owner), N_ACTIONS)), jax.random.randint(start_key, (n_agents,), 0, N_ACTIONS)
        return jax.lax.scan(step, start, (jax.random.split(step_key, MAX_CYCLES), jnp.arange(1, MAX_CYCLES + 1)))[1]

    return jax.jit(jax.vmap(one_run))


if __name__ == "__main__":
    agents = int(sys.argv[1])
    simulate, rates, means = simulator(nx.watts_strogatz_graph(agents, 12, 0.8, seed=0)), [], []
    for batch, repeats in [(8, 3), (100, 3)] if agents <= 1000 else [(1, 4), (2, 2)]:
        batches = jax.random.split(jax.random.key(batch), (repeats, batch))
        compiled = simulate.lower(batches[0]).compile()
        for keys in batches:
            began = time.perf_counter()
            consensus = compiled(keys).block_until_ready()
            rates.append(batch / (time.perf_counter() - began))
            means += consensus.mean(axis=1).tolist()
    print(json.dumps({"runs_per_second": max(rates), "consensus": means}))
