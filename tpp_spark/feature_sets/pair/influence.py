"""Link influence on a pair (equation 5)."""

import numpy as np

from tpp_spark.feature_sets.measuring import Clock, Features
from tpp_spark.graph.blocks import Block
from tpp_spark.graph.history import History
from tpp_spark.graph.pairs import Pairs
from tpp_spark.graph.slices import Reads
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import sums
from tpp_spark.triads.influence import first_contacts, with_lip


def recent_events(history: History, block: Block, clock: Clock) -> Block:
    """Arc column `recent`: the pair's events in the last horizon."""
    counts = sums(history.times >= clock.recent, history.arc_offsets)
    return block.with_arcs(recent=counts.astype(np.uint32))


def link_influence(pairs: Pairs) -> list[Array]:
    """Equation 5: the chance that some common neighbour's recent contacts bring the pair about."""
    degree = pairs.centres("degree")
    miss_s, miss_t = (np.log1p(-(count / degree)) for count in pairs.arcs("influences"))
    recent_s, recent_t = pairs.arcs("recent")
    return [-np.expm1(pairs.sum(np.minimum(miss_s * recent_t, miss_t * recent_s))) + 0.0]


LINK_INFLUENCE = Features(
    "link_influence",
    {"link_influence": "The chance that a common neighbour's recent contacts bring them together"},
    link_influence,
    readings=(first_contacts, recent_events),
    measures=(with_lip,),
    reads=Reads(centres=("degree",), arcs=("influences", "recent")),
)
