"""Triad collocation elements of an unlinked pair (TCE) and their likelihoods (equation 4)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tpp_spark.feature_sets.measuring import Cutoff, Features, Measure
from tpp_spark.graph.pairs import Pairs
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.jit import Array
from tpp_spark.triads.evolution import transitions

# By (common neighbours, smaller degree, larger degree, 1): the third nodes that are linked to
# neither end, to the smaller end alone, to the larger alone, and to both. The first count is
# taken less n, which is the same for all pairs and would move every score as the network grows.
_TCE = np.array([[1, -1, -1, -2], [-1, 1, 0, 0], [-1, 0, 1, 0], [1, 0, 0, 0]], np.float64)


def with_likelihood(snapshot: Snapshot, cutoff: Cutoff) -> Snapshot:
    """The constant `likelihood`, from the horizon before the cutoff."""
    spans = [(cutoff.since, cutoff.clock.recent), (cutoff.since, cutoff.as_of)]
    (latest,) = transitions(cutoff.network, spans)
    return snapshot.with_constants(likelihood=np.array(latest.likelihood))


def _affine(
    name: str,
    columns: dict[str, str],
    affine: Callable[[dict[str, Any]], Array],
    measures: tuple[Measure, ...] = (),
) -> Features:
    def compute(pairs: Pairs) -> list[Array]:
        smaller, larger = pairs.smaller_larger("degree")
        rows = affine(pairs.tile.constants)
        return [c * pairs.common + s * smaller + t * larger + one for c, s, t, one in rows]

    reads = Reads(ends=("degree",))
    return Features(name, columns, compute, measures=measures, reads=reads, affine=affine)


_THIRD_NODES = [
    f"Nodes linked to {whom}"
    for whom in ("neither", "the smaller end alone", "the larger end alone", "both")
]
TCE = _affine(
    "tce",
    dict(zip(("tce0_less_n", "tce1", "tce2", "tce3"), _THIRD_NODES, strict=True)),
    lambda _: _TCE,
)
TEM_PROB = _affine(
    "tem_prob",
    {
        f"tem_prob{i}": f"{text}, by how often such triads closed"
        for i, text in enumerate(_THIRD_NODES)
    },
    lambda constants: constants["likelihood"][:, None] * _TCE,
    (with_likelihood,),
)
