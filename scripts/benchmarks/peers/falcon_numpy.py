"""One TD-FALCON agent in the minefield, in plain NumPy: the yardstick for speed, and a second opinion on the rules.

It shares no code with the library. Each step does its array work once, over all nodes and actions together.
"""

import random

import numpy as np

HEADINGS = [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)]
DIRECTIONS = {step: heading for heading, step in enumerate(HEADINGS)}
SIZE, MINES, STEPS = 16, 10, 30
ALPHA, GAMMA, STATE_VIGILANCE, ACTION_VIGILANCE, REWARD_VIGILANCE = 0.1, 0.5, 0.2, 0.2, 0.5
ONE_HOT = np.eye(5)


class Network:
    """The last node is the uncommitted one."""

    def __init__(self, n_inputs=18):
        self.state, self.action, self.reward = np.ones((1, n_inputs)), np.ones((1, 5)), np.ones((1, 2))

    def evaluate(self, x):
        """The state overlap of each node, and T by node and action."""
        overlap = np.minimum(x, self.state).sum(axis=1)
        for_state = GAMMA * overlap / (ALPHA + self.state.sum(axis=1))
        return overlap, for_state[:, None] + GAMMA * self.action / (ALPHA + self.action.sum(axis=1, keepdims=True))

    def values(self, choice):
        winners = choice.argmax(axis=0)
        return np.where(winners == len(choice) - 1, 0.5, self.reward[winners, 0]).tolist()

    def learn(self, x, action, value, overlap, choice):
        inputs, vigilance, size = (x, ONE_HOT[action], (value, 1 - value)), STATE_VIGILANCE, x.sum()
        fields = self.state, self.action, self.reward
        for node in np.argsort(-choice[:, action], kind="stable").tolist():
            if node == len(choice) - 1:
                self.state, self.action, self.reward = (
                    np.insert(w, node, new, axis=0) for w, new in zip(fields, inputs, strict=True)
                )
                return
            match, (high, low) = overlap[node] / size, self.reward[node]
            fits = self.action[node, action] >= ACTION_VIGILANCE
            resonates = fits and match >= vigilance and min(value, high) + min(1 - value, low) >= REWARD_VIGILANCE
            if resonates or match >= 1 - 1e-9:
                for w, new in zip(fields, inputs, strict=True):
                    w[node] = np.minimum(new, w[node]) if resonates else new
                return
            if match > vigilance:
                vigilance = min(match + 0.001, 1)


class Field:
    def __init__(self, rng):
        self.target, (self.x, self.y), *mines = (divmod(cell, SIZE) for cell in rng.sample(range(SIZE**2), MINES + 2))
        self.mines, self.steps = set(mines), 0
        self.heading = [0, 0, 2, 4, 4, 4, 6, 0][self.direction()]

    def direction(self):
        dx, dy = self.target[0] - self.x, self.target[1] - self.y
        return DIRECTIONS[(dx > 0) - (dx < 0), (dy > 0) - (dy < 0)]

    def sense(self):
        """FALCON's state and the legal actions."""
        sonar, legal = [], []
        for action in range(5):
            dx, dy = HEADINGS[(self.heading + action - 2) % 8]
            x, y, distance = self.x + dx, self.y + dy, 1
            if 0 <= x < SIZE and 0 <= y < SIZE:
                legal.append(action)
            while 0 <= x < SIZE and 0 <= y < SIZE and (x, y) not in self.mines:
                x, y, distance = x + dx, y + dy, distance + 1
            sonar.append(1 / distance)
        if not legal:
            self.heading = (self.heading + 4) % 8
            return self.sense()
        bearing = [0.0] * 8
        bearing[(self.direction() - self.heading) % 8] = 1.0
        return np.array([*sonar, *(1 - s for s in sonar), *bearing]), legal

    def move(self, action):
        """The reward, and whether the trial is terminated and truncated."""
        self.heading, self.steps = (self.heading + action - 2) % 8, self.steps + 1
        self.x, self.y = self.x + HEADINGS[self.heading][0], self.y + HEADINGS[self.heading][1]
        if (self.x, self.y) == self.target or (self.x, self.y) in self.mines:
            return float((self.x, self.y) == self.target), True, False
        if self.steps == STEPS:
            return 0.0, False, True
        return 1 / (1 + max(abs(self.target[0] - self.x), abs(self.target[1] - self.y))), False, False


def run(seed, trials=2000):
    """Whether each trial succeeded, the number of memotypes, and the number of steps."""
    rng, network, successes, steps = random.Random(seed), Network(), [], 0
    for trial in range(trials):
        field, epsilon, terminated, truncated = Field(rng), max(0.5 - 0.0005 * trial, 0.005), False, False
        x, legal = field.sense()
        while not (terminated or truncated):
            overlap, choice = network.evaluate(x)
            q = network.values(choice)
            top = max(q[a] for a in legal)
            action = rng.choice(legal if rng.random() < epsilon else [a for a in legal if q[a] == top])
            reward, terminated, truncated = field.move(action)
            before, future = x, reward
            if not terminated:
                x, legal = field.sense()
                next_q = network.values(network.evaluate(x)[1])
                future = max(next_q[a] for a in legal)
            value = q[action] + 0.5 * (reward + 0.1 * future - q[action]) * (1 - q[action])
            network.learn(before, action, min(max(value, 0.0), 1.0), overlap, choice)
        successes.append(reward == 1)
        steps += field.steps
    return successes, len(network.state) - 1, steps
