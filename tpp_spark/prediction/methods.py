"""Every method, as a list of feature sets and a learner."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from typing import get_args

from tpp_spark.errors import InputError
from tpp_spark.feature_sets.attributes import features as attributes
from tpp_spark.feature_sets.direction import DIRECTION, NODE_DIRECTION
from tpp_spark.feature_sets.measuring import Features
from tpp_spark.feature_sets.node.pagerank import PAGERANK
from tpp_spark.feature_sets.node.shortest_paths import SHORTEST_PATHS
from tpp_spark.feature_sets.node.structural_holes import STRUCTURAL_HOLES
from tpp_spark.feature_sets.node.temporal import TEMPORAL_NODES
from tpp_spark.feature_sets.node.triads import DEGREE, NEIGHBOURS_LIP, TPP
from tpp_spark.feature_sets.pair.activity import POPULAR
from tpp_spark.feature_sets.pair.collocation import TCE, TEM_PROB
from tpp_spark.feature_sets.pair.history import (
    HISTORY,
    HISTORY_BACK,
    HISTORY_SENT,
    RECENT,
    RECENT_SENT,
)
from tpp_spark.feature_sets.pair.indices import AA, CN, JACCARD, PA, RA
from tpp_spark.feature_sets.pair.influence import LINK_INFLUENCE
from tpp_spark.feature_sets.pair.temporal import TEMPORAL_LINKS
from tpp_spark.feature_sets.pair.temporal_v1 import TEMPORAL_LINKS_V1
from tpp_spark.feature_sets.pair.walks import WALKS
from tpp_spark.feature_sets.weights import (
    NODE_WEIGHTS,
    NODE_WEIGHTS_BY_WAY,
    WEIGHTS,
    WEIGHTS_BY_WAY,
)
from tpp_spark.learning.model import Recipe
from tpp_spark.prediction.links.sources import (
    ActiveNodes,
    CommonNeighbours,
    EarlierPartners,
    LookAlikes,
    Source,
)
from tpp_spark.prediction.settings import Learner

DEFAULT = "temporal"
LEARNERS = get_args(Learner)

Names = str | Iterable[str] | None


@dataclass(frozen=True)
class Method:
    """Without a learner, the single feature is the score.

    It trains at up to `cutoffs` earlier cutoffs. A link method sees the pairs that its `sources`
    list, or without any, all pairs at distance two.
    """

    features: tuple[Features, ...]
    learner: str | None = None
    cutoffs: int = 1
    sources: tuple[Source, ...] = ()

    @property
    def needs_paths(self) -> bool:
        return any(features.needs_paths for features in self.features)


METHODS = {
    "links": {
        "temporal": Method(
            (TEMPORAL_LINKS,),
            "ridge",
            cutoffs=4,
            sources=(
                CommonNeighbours(64),
                LookAlikes(32),
                ActiveNodes(16),
            ),
        ),
        "tem+": Method((TCE, TEM_PROB, LINK_INFLUENCE), "logistic"),
        "tem": Method((TCE, TEM_PROB), "logistic"),
        "tem-": Method((TCE,), "logistic"),
        "hplp": Method((WALKS, CN, JACCARD, AA, PA), "forest"),
        "cn": Method((CN,)),
        "aa": Method((AA,)),
        "ra": Method((RA,)),
        "jaccard": Method((JACCARD,)),
        "pa": Method((PA,)),
        "popular": Method((POPULAR,), sources=(ActiveNodes(),)),
        "recent": Method((RECENT,), sources=(EarlierPartners(),)),
    },
    "prominence": {
        "temporal": Method((TEMPORAL_NODES,), "ridge", cutoffs=8),
        "tpp+": Method((TPP, NEIGHBOURS_LIP), "logistic"),
        "tpp": Method((TPP,), "logistic"),
        "baseline": Method((DEGREE, SHORTEST_PATHS, PAGERANK, STRUCTURAL_HOLES), "logistic"),
        "degree": Method((DEGREE,)),
    },
}


def choose(task: str, names: Names, learner: str | None = None) -> dict[str, Method]:
    """The methods of these names, each perhaps NAME:LEARNER, or `all`.

    By default, those whose features need no process to hold the whole graph.
    """
    table = METHODS[task]
    if names is None:
        names = [name for name, known in table.items() if not any(f.limit for f in known.features)]
    names = [name.strip() for name in (names.split(",") if isinstance(names, str) else names)]
    if not names:
        raise InputError(f"Name at least one method for {task}: {', '.join(table)}.")
    chosen = {}
    for given in (one for name in names for one in (table if name == "all" else [name])):
        name, _, own = given.lower().partition(":")
        if name not in table:
            raise InputError(f"'{name}' is not a method for {task}. Use: {', '.join(table)}.")
        if own and own not in LEARNERS:
            raise InputError(f"'{own}' is not a learner. Use: {', '.join(LEARNERS)}.")
        method = table[name]
        fitted_by = own or (method.learner and (learner or method.learner))
        chosen[given.lower()] = replace(method, learner=fitted_by)
    return chosen


#: What `temporal` gains where a log has more, and what only stored models use.
_FURTHER_SETS = {
    "links": [
        DIRECTION,
        HISTORY,
        HISTORY_SENT,
        HISTORY_BACK,
        RECENT_SENT,
        WEIGHTS,
        WEIGHTS_BY_WAY,
        TEMPORAL_LINKS_V1,
    ],
    "prominence": [NODE_DIRECTION, NODE_WEIGHTS, NODE_WEIGHTS_BY_WAY],
}
#: Every feature set that a stored model may name.
FEATURE_SETS = {
    task: {
        (f.name, f.version): f
        for f in (*chain(*(m.features for m in methods.values())), *_FURTHER_SETS[task])
    }
    for task, methods in METHODS.items()
}


def stored_features(task: str, recipe: Recipe) -> Features:
    known = FEATURE_SETS[task].get((recipe.name, recipe.version))
    if (recipe.name, recipe.version) == (attributes.NAME, 1):
        known = attributes.attribute_features(task, attributes.kinds_in(recipe.columns))
    if known is None or not set(recipe.columns) <= set(known.columns):
        raise InputError(
            f"This model needs features of '{recipe.name}', version {recipe.version}, that this "
            "tpp-spark doesn't have; a newer one made it. Upgrade tpp-spark, or train again."
        )
    return known.only(recipe.columns)


def attributes_of(method: Method) -> dict[str, bool]:
    """The attributes that it uses, and whether each is a number."""
    sets = (features for features in method.features if features.name == attributes.NAME)
    return attributes.kinds_in(column for features in sets for column in features.columns)


def features_of(methods: Iterable[Method]) -> list[Features]:
    return list(dict.fromkeys(features for method in methods for features in method.features))
