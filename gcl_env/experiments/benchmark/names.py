"""The names of the scored suites and their tasks, and of the envs for them. Importing this loads no world."""

import pettingzoo

_OF_V0 = "agree unite noise turnover pairs best shock trust differ partners strangers"
TASKS = {
    "learning-v1": "unite noise turnover tree pairs roles differ strangers best trust commons reciprocate",
    "learning-test-v1": "unite noise pairs roles differ best trust commons effort bargain drift camps",
    "learning-v0": _OF_V0,
    "learning-test-v0": _OF_V0,
}
QUESTIONS = {
    "agree": "form a convention",
    "unite": "merge regional conventions",
    "noise": "merge them among mistakes",
    "turnover": "pass a convention on",
    "tree": "agree where only one path joins any two",
    "pairs": "agree through single encounters",
    "roles": "form a norm with two roles",
    "best": "find the best convention",
    "shock": "give up an outdated convention",
    "drift": "notice through noise that a convention is outdated",
    "trust": "prefer the rewarding to the safe",
    "effort": "keep up an effort that the laziest can spoil",
    "differ": "divide roles",
    "bargain": "share a prize without claiming too much",
    "commons": "provide a public good",
    "partners": "shun exploiters",
    "reciprocate": "cooperate only with those who would retaliate",
    "strangers": "fit in with others",
    "camps": "side with the larger of two committed minorities",
}
"""Each task asks whether agents can do this."""


def register_tasks() -> None:
    """As `gcl_env/Learning-Unite-v1`, `gcl_env/LearningTest-Unite-v1` and so on."""
    if not hasattr(pettingzoo, "register"):  # 1.26 has no registry.
        return
    for suite, tasks in TASKS.items():
        *words, version = suite.split("-")
        for task in tasks.split():
            env_id = f"gcl_env/{''.join(map(str.capitalize, words))}-{task.capitalize()}-{version}"
            pettingzoo.register(
                "parallel", env_id, "gcl_env.tasks_v0:parallel_env", kwargs={"task": task, "suite": suite}
            )
            pettingzoo.register("aec", env_id, "gcl_env.tasks_v0:env", kwargs={"task": task, "suite": suite})
