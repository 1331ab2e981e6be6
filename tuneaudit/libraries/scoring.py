"""The calls that a reader would take for a model's score."""

from functools import cache

from tuneaudit.libraries import modelling
from tuneaudit.libraries.table import Does, look_up

SCORING_METHODS = modelling.SCORES


@cache
def is_score(dotted: str) -> bool:
    """Whether it is a metric function. The losses that networks are trained by are left out."""
    entry, name = look_up(dotted), dotted.rpartition(".")[2]
    is_loss = dotted.startswith(("torch.nn", "keras.losses", "tensorflow"))
    return entry is not None and entry.does is Does.METRIC and name.islower() and not is_loss
