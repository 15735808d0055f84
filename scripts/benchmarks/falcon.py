"""FALCON beside the same learner in plain NumPy and, per step, beside artlib's TD_FALCON."""

import random
import time
from importlib.util import find_spec

import numpy as np
from peers import falcon_numpy
from timing import Section, figure

import gcl_env
from gcl_env import minefield_v0
from gcl_env.experiments.train import train
from learners.falcon import Falcon


def timed(work):
    start = time.process_time()
    output = work()
    return time.process_time() - start, output


def play(learner, **options):
    return gcl_env.run(learner, env="minefield", workers=1, progress=False, **options)


def against_numpy(runs=30, trials=2000):
    """The same number of whole runs in each implementation."""
    play("falcon", runs=1, trials=1)
    ours, result = timed(lambda: play("falcon", runs=runs, trials=trials))
    theirs, outputs = timed(lambda: [falcon_numpy.run(seed, trials) for seed in range(runs)])
    successes, nodes, steps = map(np.array, zip(*outputs, strict=True))

    def facts(seconds, success, nodes, steps):
        final = float(success[:, -100:].mean())
        return {"seconds": seconds, "final_success": final, "memotypes": float(nodes.mean()), "steps": int(steps.sum())}

    return {
        "runs": runs,
        "gcl_env": facts(ours, result.success, result.memotypes, result.moves),
        "numpy": facts(theirs, successes, nodes, steps),
        "speedup": theirs / ours,
    }


def against_artlib(steps=300):
    """Microseconds to choose an action and learn from it, for a trained agent and an artlib network of its size.

    Our figures also hold the world's step, and the mean size of networks that go on learning.
    """
    saved = train("falcon", minefield_v0.parallel_env(), episodes=2000).learner.agent()
    figures = {}
    for name, runs in ("gcl_env_batch_of_30", 30), ("gcl_env_one_run", 1):
        learner = Falcon.load(saved, epsilon=0.005)
        seconds, result = timed(lambda: play(learner, runs=runs, trials=1000))  # noqa: B023
        nodes = (len(saved.nodes) + float(result.memotypes.mean())) / 2
        figures[name] = {"microseconds": 1e6 * seconds / float(result.moves.sum()), "nodes": nodes}
    figures["artlib"] = _artlib_step(round(figures["gcl_env_batch_of_30"]["nodes"]), steps)
    return figures


def _artlib_step(nodes, steps):
    from artlib import TD_FALCON, FuzzyART

    def coded(rows):
        return np.hstack([rows, 1 - np.array(rows)])

    arts = [FuzzyART(rho=1.0, alpha=0.1, beta=1.0) for _ in range(3)]
    model = TD_FALCON(*arts, np.array([0.5, 0.5, 0.0]), [26, 10, 2], td_alpha=0.5, td_lambda=0.1)
    for art, width in zip(arts, [13, 5, 1], strict=True):
        art.prepare_data(np.array([[0.0] * width, [1.0] * width]))  # Fixes its scaling.
    rng, one_hot, seen = random.Random(0), np.eye(5), []
    # At vigilance 1 each new input becomes a node. Showing those inputs again then keeps the count as it is.
    while len(getattr(arts[0], "W", [])) < nodes:
        x = falcon_numpy.Field(rng).sense()[0]
        seen.append((coded([np.delete(x, slice(5, 10))]), coded([one_hot[rng.randrange(5)]]), coded([[0.5]])))
        model.partial_fit(*seen[-1])

    def step(state, action, reward):
        # Less than a whole SARSA step, which would also look up two more values.
        model.get_action(state[0], one_hot)
        model.partial_fit(state, action, reward)

    step(*seen[0])
    seconds, _ = timed(lambda: [step(*rng.choice(seen)) for _ in range(steps)])
    return {"microseconds": 1e6 * seconds / steps, "nodes": len(arts[0].W)}


def against_falcon_peers():
    runs = against_numpy()
    ours, theirs = runs["gcl_env"], runs["numpy"]
    if abs(ours["final_success"] - theirs["final_success"]) > 0.04:
        raise SystemExit(f"the two FALCONs learn differently: {runs}")
    times = f"{figure(ours['seconds'])} s", f"{figure(theirs['seconds'])} s", f"**{figure(runs['speedup'])}×**"
    rows = [["30 runs of one agent", "the same learner in NumPy", *times]]
    if find_spec("artlib"):
        steps = against_artlib()
        peer = steps.pop("artlib")
        for work, step in zip(["a step, in a batch of 30 runs", "a step of a single run"], steps.values(), strict=True):
            times = f"{figure(step['microseconds'])} µs", f"{figure(peer['microseconds'])} µs"
            ratio = f"**{figure(peer['microseconds'] / step['microseconds'])}×**"
            rows.append([f"{work}, {step['nodes']:.0f} nodes", f"artlib, {peer['nodes']} nodes", *times, ratio])
    method = f"""\
Processor time on one core, with the world's step included in ours. Final success is {ours["final_success"]:.3f} in
ours and {theirs["final_success"]:.3f} in NumPy. artlib's `TD_FALCON` is another algorithm: it uses SARSA, reads a
value from a node's center and overwrites no node. So only the cost of choosing an action and learning from it is
compared."""
    return Section("FALCON", method, ["work", "peer", "ours", "theirs", "ratio"], rows)
