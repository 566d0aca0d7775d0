"""The classic link prediction indices."""

import numpy as np

from tpp_spark.feature_sets.measuring import Features
from tpp_spark.graph.pairs import Pairs
from tpp_spark.graph.slices import Reads
from tpp_spark.kernels.jit import Array


def common_neighbours(pairs: Pairs) -> list[Array]:
    return [pairs.common]


def adamic_adar(pairs: Pairs) -> list[Array]:
    return [_sum_by_degree(pairs, 1 / np.log(pairs.centres("degree")))]


def resource_allocation(pairs: Pairs) -> list[Array]:
    return [_sum_by_degree(pairs, 1 / pairs.centres("degree"))]


def jaccard(pairs: Pairs) -> list[Array]:
    return [pairs.common / (np.add(*pairs.ends("degree")) - pairs.common)]


def preferential_attachment(pairs: Pairs) -> list[Array]:
    return [np.multiply(*pairs.ends("degree"))]


def _sum_by_degree(pairs: Pairs, weights: Array) -> Array:
    """Rounded to multiples of 2^-40, weights add exactly, so equal neighbourhoods always tie."""
    return pairs.sum(np.rint(weights * 2.0**40)) / 2.0**40


_ENDS, _CENTRES = Reads(ends=("degree",)), Reads(centres=("degree",))

CN = Features("cn", {"cn": "Common neighbours"}, common_neighbours)
AA = Features(
    "aa",
    {"aa": "Common neighbours, each counting less if it has many links (Adamic-Adar)"},
    adamic_adar,
    reads=_CENTRES,
)
RA = Features(
    "ra",
    {"ra": "Common neighbours, each counting as one over its number of links"},
    resource_allocation,
    reads=_CENTRES,
)
JACCARD = Features(
    "jaccard", {"jaccard": "The share of their neighbours that is common"}, jaccard, reads=_ENDS
)
PA = Features(
    "pa", {"pa": "The product of their numbers of links"}, preferential_attachment, reads=_ENDS
)
