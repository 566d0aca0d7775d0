"""Every method, as a list of feature sets and a learner."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import get_args

from tpp_spark.learning.model import Recipe
from tpp_spark.measures.collocation import TCE, TEM_PROB
from tpp_spark.measures.features import Features
from tpp_spark.measures.indices import AA, CN, JACCARD, PA, RA
from tpp_spark.measures.influence import LINK_INFLUENCE, NEIGHBOURS_LIP
from tpp_spark.measures.pagerank import PAGERANK
from tpp_spark.measures.positions import DEGREE, TPP
from tpp_spark.measures.shortest_paths import SHORTEST_PATHS
from tpp_spark.measures.structural_holes import STRUCTURAL_HOLES
from tpp_spark.measures.temporal_links import TEMPORAL_LINKS
from tpp_spark.measures.temporal_nodes import TEMPORAL_NODES
from tpp_spark.measures.walks import WALKS
from tpp_spark.runtime.errors import InputError
from tpp_spark.tasks.settings import Learner

DEFAULT = "temporal"
LEARNERS = get_args(Learner)


@dataclass(frozen=True)
class Method:
    """Without a learner, the single feature is the score.

    It trains at up to `cutoffs` earlier cutoffs. If `shortlisted`, it sees only the pairs that
    the first stage of `TEMPORAL_LINKS` puts among the best of either end.
    """

    features: tuple[Features, ...]
    learner: str | None = None
    cutoffs: int = 1
    shortlisted: bool = False


METHODS = {
    "links": {
        "temporal": Method((TEMPORAL_LINKS,), "blend", cutoffs=4, shortlisted=True),
        "tem+": Method((TCE, TEM_PROB, LINK_INFLUENCE), "logistic"),
        "tem": Method((TCE, TEM_PROB), "logistic"),
        "tem-": Method((TCE,), "logistic"),
        "hplp": Method((WALKS, CN, JACCARD, AA, PA), "forest"),
        "cn": Method((CN,)),
        "aa": Method((AA,)),
        "ra": Method((RA,)),
        "jaccard": Method((JACCARD,)),
        "pa": Method((PA,)),
    },
    "prominence": {
        "temporal": Method((TEMPORAL_NODES,), "ridge", cutoffs=8),
        "tpp+": Method((TPP, NEIGHBOURS_LIP), "logistic"),
        "tpp": Method((TPP,), "logistic"),
        "baseline": Method((DEGREE, SHORTEST_PATHS, PAGERANK, STRUCTURAL_HOLES), "logistic"),
        "degree": Method((DEGREE,)),
    },
}


def choose(
    task: str, names: str | Iterable[str] | None, learner: str | None = None
) -> dict[str, Method]:
    """The methods of these names, each perhaps NAME:LEARNER, or `all`.

    By default, those that work at any size and without GraphFrames.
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


#: Every feature set that a stored model may name. One that no method uses any more stays here.
FEATURE_SETS = {
    task: {(f.name, f.version): f for method in methods.values() for f in method.features}
    for task, methods in METHODS.items()
}


def stored_features(task: str, recipe: Recipe) -> Features:
    known = FEATURE_SETS[task].get((recipe.name, recipe.version))
    if known is None or not set(recipe.columns) <= set(known.columns):
        raise InputError(
            f"This model needs features of '{recipe.name}', version {recipe.version}, that this "
            "tpp-spark doesn't have; a newer one made it. Upgrade tpp-spark, or train again."
        )
    return known.only(recipe.columns)


def features_of(methods: Iterable[Method]) -> list[Features]:
    return list({(f.name, f.columns): f for method in methods for f in method.features}.values())
