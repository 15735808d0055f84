"""Classic results of the field, each a short study file in `studies/` and a function that judges it."""

from pathlib import Path

from gcl_env.experiments.papers import Experiment, Study
from gcl_env.experiments.papers.classics import conventions, cooperation, selection

_JUDGES = [
    cooperation.benefit_to_cost,
    cooperation.star_amplifier,
    conventions.tipping_point,
    conventions.waiting_times,
    conventions.crossing,
    cooperation.scale_free,
    cooperation.rewiring,
    selection.public_goods,
    selection.norms,
    selection.reputations,
    selection.invasions,
]
EXPERIMENTS = [
    Experiment(judge, {judge.__name__: Study(Path(__file__).with_name("studies") / f"{judge.__name__}.toml")})
    for judge in _JUDGES
]
