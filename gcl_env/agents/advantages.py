"""What a learner may draw on beyond one agent's own experience, for readers of a scoreboard."""

from gcl_env.agents.loading import LearnerSource, members_of
from gcl_env.agents.policies.playing import PolicyPlayer
from gcl_env.agents.policies.sb3_models import Sb3Model
from gcl_env.agents.policies.torch_models import takes_tensors
from gcl_env.agents.protocol import Hooks
from gcl_env.agents.seeded import unwrapped
from gcl_env.core.user_code.ownership import is_ours

KNOWLEDGE = LOCAL, CHECKED, SHARES, SEES_ALL = (
    "local by construction",
    "local, and tested for it",
    "shares memory",
    "sees the whole population",
)
TRAINING = UNTRAINED, UNDECLARED, TRAINED = "no", "not declared", "yes"


def knowledge_of(source: LearnerSource) -> str:
    """A class for one agent is shown nothing else. Any other code of a user's could use all rows."""
    if source.is_per_agent:
        return SHARES if source.shared or source.is_live else LOCAL
    learner = unwrapped(source.build())
    if isinstance(learner, PolicyPlayer):
        return LOCAL if _is_stock_sb3(learner.policy.function) else SEES_ALL
    if members := members_of(learner):
        return max(map(knowledge_of, members), key=KNOWLEDGE.index)
    return SEES_ALL if source.code else CHECKED


def prior_training_of(source: LearnerSource) -> str:
    learner, given = unwrapped(source.build()), source.blueprint.given
    if members := members_of(learner):
        return max(map(prior_training_of, members), key=TRAINING.index)
    model = learner.policy.function if isinstance(learner, PolicyPlayer) else None
    for holder in given, model:
        if (declared := Hooks(holder).arrives_trained) is not None:
            return TRAINED if declared else UNTRAINED
    if model is not None:
        return TRAINED if isinstance(model, Sb3Model) or takes_tensors(model) else UNDECLARED
    return UNTRAINED if is_ours(source.blueprint.kind) else UNDECLARED


def _is_stock_sb3(model: object) -> bool:
    """The libraries' own layers treat each row alone. A user's policy or features extractor may pool the rows."""
    return isinstance(model, Sb3Model) and all(
        type(layer).__module__.partition(".")[0] in ("stable_baselines3", "sb3_contrib", "torch")
        for layer in model.policy.modules()
    )
