"""What compiled agents are made from.

If the constructor draws nothing, it runs once and all agents are copies. Otherwise it is compiled with the rest of the
class. Only if that is refused does it run in Python for each agent.
"""

from collections.abc import Sequence
from types import SimpleNamespace

from gcl_env.agents.compiler.comparison import difference
from gcl_env.agents.compiler.conversion import filled
from gcl_env.agents.compiler.fingerprint import Fingerprint
from gcl_env.agents.compiler.library.turns import Birth
from gcl_env.agents.compiler.program import LookUp, Program
from gcl_env.agents.compiler.replacements import Dynamic
from gcl_env.agents.compiler.sources import CompileError, Sources
from gcl_env.agents.instances import Births, Blueprint, own_generator
from gcl_env.agents.sharing import generators_in, unchanged
from gcl_env.core.user_code.global_generators import GlobalGenerators, state_of

N_SAMPLES = 32


def program_for(blueprint: Blueprint, sources: Sources, spec: Dynamic, look_up: LookUp) -> Program:
    def program(samples: Sequence[Birth]) -> Program:
        return Program(samples, sources, spec.agent_facts).translated(look_up)

    def born(number: int, in_python: bool = False) -> Birth:
        (agent,) = births.agents([0], [number])
        return Birth(agent=agent, rng=births.handed or own_generator(0, number), in_python=in_python)

    def unborn(number: int) -> Birth:
        memory, arguments = births.ingredients(0, number)
        birth = Birth(agent=filled(object.__new__(blueprint.kind), memory), arguments=SimpleNamespace(**arguments))
        birth.wants_seed, birth.wants_rng = "seed" in births.wanted, "rng" in births.wanted
        birth.rng = births.handed or own_generator(0, number)
        return birth

    with GlobalGenerators(0, "births") as global_generators, unchanged([blueprint.given]):
        births = Births(blueprint, spec, [0])
        births.founders([0, 0], [0, 1])
        before = Fingerprint(blueprint.given, blueprint.options).digest  # The first births may have filled a cache.
        first, second = born(0), born(1)
    if Fingerprint(blueprint.given, blueprint.options).digest != before:
        raise CompileError(
            f"{blueprint.name} cannot be compiled, as its constructor changes a global value, an option or the class. "
            "To look at the agents, use learner.agents, and to draw, self.rng"
        )
    seeds: Dynamic = first.rng.bit_generator.seed_seq
    has_drawn = state_of(first.rng) != state_of(own_generator(0, 0)) or seeds.n_children_spawned
    if not (has_drawn or global_generators.were_used or "seed" in births.wanted):
        second.rng.bit_generator.state = first.rng.bit_generator.state
        if not difference(first.agent, second.agent):
            return program([first, second])
    refusal = CompileError(f"{blueprint.name} cannot be compiled, as it draws from a global generator. Use self.rng")
    has_own_learn = "learn" in getattr(first.agent, "__dict__", ())
    try:
        if isinstance(blueprint.given, type) and blueprint.kind.__new__ is object.__new__ and not has_own_learn:
            return program([unborn(0), unborn(1)])
    except CompileError as error:
        refusal = error
    if global_generators.were_used:
        raise refusal
    samples = [born(number, in_python=True) for number in range(N_SAMPLES)]
    if difference(generators_in(samples[0].agent), generators_in(born(0).agent)):
        raise CompileError(f"{blueprint.name} has a generator that does not follow from the run's seed. Use self.rng")
    return program(samples)
