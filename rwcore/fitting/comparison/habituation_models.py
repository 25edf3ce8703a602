"""Control models in which a response habituates exponentially, whatever the cues and outcomes.

Linear drift cannot follow such a curve, but a decaying attention can.
"""

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.parameter import Parameter
from rwcore.delta_rule import compute_delta_v
from rwcore.models.base import (
    STRENGTH_VARIABLE,
    Model,
    OutcomeRange,
    State,
    Trial,
    Variable,
    sum_present_strengths,
)
from rwcore.models.choice_models import ONE_RATE_MODEL, UNIT_INTERVAL

_HABITUATION_RATE = Parameter(
    "habituation_rate", "", "Habituation rate", "The fraction of novelty lost on each trial.", 0.1
)
_NOVELTY_WEIGHT = Parameter(
    "novelty_weight", "", "Novelty weight", "The weight of novelty. The value has the rest.", 0.5
)
_STATE = (STRENGTH_VARIABLE, Variable("habituation", axes=()))
_OUTCOME_RANGE = OutcomeRange(-1, 1, "Novelty starts at 1, so outcomes must be of that size.")


def _predict_novelty(state: State, trial: Trial) -> Array:
    """Return the novelty, which starts each block at 1."""
    return 1 - state["habituation"]


def _update_habituation(state: State, trial: Trial) -> State:
    """Reduce the novelty by the fraction `habituation_rate`."""
    novelty = _predict_novelty(state, trial)
    return {"habituation": 1 - novelty * (1 - trial.value("habituation_rate"))}


def _predict_value_and_novelty(state: State, trial: Trial) -> Array:
    """Return the weighted mean of the novelty and the summed value of the cues present."""
    weight = trial.value("novelty_weight")
    value = sum_present_strengths(state, trial)
    return np.asarray(weight * _predict_novelty(state, trial) + (1 - weight) * value)


def _update_value_and_habituation(state: State, trial: Trial) -> State:
    """Apply the delta rule to the values of the cues present, and reduce the novelty."""
    value = sum_present_strengths(state, trial)
    change = compute_delta_v(trial.value("rate"), trial.beta, trial.lam, value)
    return {"v": state["v"] + trial.present * change, **_update_habituation(state, trial)}


HABITUATION_MODEL = Model(
    "exponential-habituation",
    "Exponential habituation",
    (_HABITUATION_RATE,),
    _update_habituation,
    predict=_predict_novelty,
    state=_STATE,
    absent_cues=True,
    idea="The response decays over trials, whatever the cues and outcomes.",
    terms="The prediction on trial t of a block was (1 − habituation_rate)^(t − 1).",
    outcome_range=_OUTCOME_RANGE,
    fitted={_HABITUATION_RATE.key: UNIT_INTERVAL},
    is_smooth=True,
)
VALUE_AND_HABITUATION_MODEL = Model(
    "rescorla-wagner-habituation",
    "Rescorla-Wagner with habituation",
    (*ONE_RATE_MODEL.parameters, _HABITUATION_RATE, _NOVELTY_WEIGHT),
    _update_value_and_habituation,
    predict=_predict_value_and_novelty,
    state=_STATE,
    absent_cues=True,
    idea="The response follows the learned value, plus a term that decays over trials.",
    terms="The prediction on trial t of a block was novelty_weight × (1 − habituation_rate)^(t − 1)"
    " + (1 − novelty_weight) × ΣV, and ΔV = rate × (outcome − ΣV).",
    outcome_range=_OUTCOME_RANGE,
    fitted=dict.fromkeys(("rate", _HABITUATION_RATE.key, _NOVELTY_WEIGHT.key), UNIT_INTERVAL),
    is_smooth=True,
)
