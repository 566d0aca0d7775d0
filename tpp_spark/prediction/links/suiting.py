"""Fitting a link method to what is predicted, and to what the log holds."""

from __future__ import annotations

from dataclasses import replace

from tpp_spark.errors import InputError, spelt
from tpp_spark.feature_sets.attributes.features import attribute_features
from tpp_spark.feature_sets.direction import DIRECTION
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.feature_sets.pair.activity import POPULAR
from tpp_spark.feature_sets.pair.history import (
    HISTORY,
    HISTORY_BACK,
    HISTORY_SENT,
    RECENT,
    RECENT_SENT,
)
from tpp_spark.feature_sets.pair.temporal import TEMPORAL_LINKS
from tpp_spark.feature_sets.weights import WEIGHTS, WEIGHTS_BY_WAY
from tpp_spark.learning.model import Model
from tpp_spark.prediction.links.sources import CommonNeighbours, EarlierPartners, Peers
from tpp_spark.prediction.methods import Method
from tpp_spark.prediction.scorer import Scorer

_PEERS = Peers(24)


def misfit(method: Method, cutoff: Cutoff) -> str | None:
    """Why the method can't serve here, if so."""
    if RECENT in method.features and cutoff.links == "new":
        return "ranks earlier partners, so it needs `links='repeat'` or `links='all'`."
    if POPULAR in method.features and cutoff.links == "repeat":
        return "lists strangers, so it can't predict repeats. Use temporal or recent."
    if not method.needs_paths:
        return None
    if cutoff.two_sided:
        return (
            "scores pairs two steps apart. This log is two-sided, like users and items, so those "
            "never link. Use temporal. To link those who share an item, read the log as a "
            "membership table: `columns='group=ITEM,member=USER,time=TIME'`."
        )
    if cutoff.links != "new":
        return "predicts only new links. Use temporal or recent."
    if cutoff.directed and method.learner:
        return "predicts only new links without a direction. Use temporal."
    return None


def suited(method: Method, cutoff: Cutoff, is_weighted: bool) -> Method:
    """`temporal` gains features and sources for whatever the log has."""
    directed, repeats = cutoff.directed, cutoff.links != "new"
    if RECENT in method.features and directed:
        return replace(method, features=(RECENT_SENT,))
    if TEMPORAL_LINKS not in method.features:
        return method
    added = {
        DIRECTION: directed,
        HISTORY: repeats,
        HISTORY_SENT: repeats and directed,
        HISTORY_BACK: directed,
        WEIGHTS: is_weighted,
        WEIGHTS_BY_WAY: is_weighted and directed,
    }
    features = [*method.features, *(features for features, wanted in added.items() if wanted)]
    *near, active = (
        s for s in method.sources if not (cutoff.two_sided and type(s) is CommonNeighbours)
    )
    if cutoff.attributes:
        features.append(attribute_features("links", cutoff.attributes.kinds))
        near.append(_PEERS)
    sources = [EarlierPartners()] * (repeats or directed) + [*near, active] * (
        cutoff.links != "repeat"
    )
    return replace(method, features=tuple(features), sources=tuple(sources))


def check_model(name: str, model: Model, cutoff: Cutoff) -> None:
    """An undirected model may be tested on directed links, but not the reverse."""
    method, links = Scorer.of(model).method, model.settings.get("links", "new")
    if model.settings.get("directed") and not cutoff.directed:
        cause = "predicts directed links. Test it with `directed`."
    elif links != cutoff.links:
        cause = f"predicts other links. Test it with {spelt(links=links)}."
    elif reason := misfit(method, cutoff):
        cause = reason
    elif model.predictor and model.training.two_sided != cutoff.two_sided:
        which = "this log is" if cutoff.two_sided else "the model's log was"
        cause = (
            f"doesn't suit this log: only {which} two-sided, like users and items. Check `sides` "
            "and `columns`, or train on this log."
        )
    else:
        return
    raise InputError(f"The model '{name}' {cause}")
