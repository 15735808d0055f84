"""The names of the scored suites and their tasks, and of the envs for them. Importing this loads no world."""

import pettingzoo

LEARNING_NAME, LEARNING_TEST_NAME = "learning-v0", "learning-test-v0"

QUESTIONS = {
    "agree": "form a convention",
    "unite": "merge regional conventions",
    "noise": "merge them among mistakes",
    "turnover": "pass a convention on",
    "pairs": "agree through single encounters",
    "best": "find the best convention",
    "shock": "give up an outdated convention",
    "trust": "prefer the rewarding to the safe",
    "differ": "divide roles",
    "partners": "shun exploiters",
    "strangers": "fit in with others",
}
"""Each task asks whether agents can do this."""


def register_tasks() -> None:
    """As `gcl_env/Learning-Unite-v0`, `gcl_env/LearningTest-Unite-v0` and so on."""
    if not hasattr(pettingzoo, "register"):  # 1.26 has no registry.
        return
    for suite, prefix in (LEARNING_NAME, "Learning"), (LEARNING_TEST_NAME, "LearningTest"):
        for task in QUESTIONS:
            env_id, chosen = f"gcl_env/{prefix}-{task.capitalize()}-v0", {"task": task, "suite": suite}
            pettingzoo.register("parallel", env_id, "gcl_env.tasks_v0:parallel_env", kwargs=chosen)
            pettingzoo.register("aec", env_id, "gcl_env.tasks_v0:env", kwargs=chosen)
