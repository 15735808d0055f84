"""The full model in Mesa, with an object for each agent.

python with_mesa.py RUNS
"""

import json
import math
import sys
import time
from collections import Counter

import mesa
import networkx as nx

N_ACTIONS, MAX_CYCLES, ALPHA, MU0, K, MUTATION_RATE = 10, 100, 0.1, 0.144, 0.1, 0.01


class Member(mesa.Agent):
    def __init__(self, model, behavior):
        super().__init__(model)
        self.behavior, self.played, self.payoff = behavior, behavior, 0
        self.q_by_neighbor = {}

    def best_action(self, values):
        highest = max(values)
        if values[self.behavior] == highest:
            return self.behavior
        return self.random.choice([action for action, value in enumerate(values) if value == highest])

    def inherited_round(self):
        self.payoff = sum(1 if neighbor.behavior == self.behavior else -1 for neighbor in self.q_by_neighbor)

    def choose(self, rate):
        tally = [0] * N_ACTIONS
        for q in self.q_by_neighbor.values():
            tally[self.random.randrange(N_ACTIONS) if self.random.random() < rate else self.best_action(q)] += 1
        self.played = self.best_action(tally)

    def learning_round(self):
        for neighbor, q in self.q_by_neighbor.items():
            reward = 1 if neighbor.played == self.played else -1
            q[self.played] += ALPHA * (reward - q[self.played])
            self.payoff += reward

    def imitate(self):
        passing = [
            neighbor
            for neighbor in self.q_by_neighbor
            if self.random.random() < 0.5 + 0.5 * math.tanh((neighbor.payoff - self.payoff) / K / 2)
        ]
        self.behavior = (self.random.choice(passing) if passing else self).played


def connect(one, other):
    one.q_by_neighbor[other], other.q_by_neighbor[one] = [0.0] * N_ACTIONS, [0.0] * N_ACTIONS


def theta(payoff, total, population):
    share = payoff / total
    if payoff >= 0:
        return share if total > 0 else 1 / population - share
    return share if total < 0 and share <= 1 else 0


class Society(mesa.Model):
    def __init__(self, graph, seed):
        super().__init__(seed=seed)
        members = {node: Member(self, self.random.randrange(N_ACTIONS)) for node in graph}
        for one, other in graph.edges:
            connect(members[one], members[other])
        self.links_per_child, self.consensus = max(1, round(len(graph.edges) / len(graph))), []

    def reproduce(self):
        circles = {member: list(member.q_by_neighbor) for member in self.agents}
        total = sum(member.payoff for member in circles)
        for parent, circle in circles.items():
            if total and self.random.random() < theta(parent.payoff, total, len(circles)):
                mutated = self.random.random() < MUTATION_RATE
                child = Member(self, self.random.randrange(N_ACTIONS) if mutated else parent.behavior)
                for partner in [parent, *self.random.sample(circle, min(len(circle), self.links_per_child - 1))]:
                    connect(child, partner)

    def step(self):
        self.agents.do("inherited_round")
        if self.steps > 1:
            self.reproduce()
        self.agents.do("choose", MU0 / math.log10(1 + self.steps))
        self.agents.do("learning_round")
        self.agents.do("imitate")
        self.consensus.append(max(Counter(member.played for member in self.agents).values()) / len(self.agents))


if __name__ == "__main__":
    runs, graph, means = int(sys.argv[1]), nx.watts_strogatz_graph(100, 12, 0.8, seed=0), []
    began = time.perf_counter()
    for seed in range(runs):
        society = Society(graph, seed)
        for _ in range(MAX_CYCLES):
            society.step()
        means.append(sum(society.consensus) / MAX_CYCLES)
    print(json.dumps({"runs_per_second": runs / (time.perf_counter() - began), "consensus": means}))
