"""The paper's own node features: triad positions, and link influence."""

from tpp_spark.feature_sets.measuring import Features
from tpp_spark.graph.blocks import Block
from tpp_spark.kernels.jit import Array
from tpp_spark.triads.influence import first_contacts, with_lip, with_neighbours_lip
from tpp_spark.triads.positions import positions, with_triangles


def _without_drift(block: Block) -> list[Array]:
    """p1 grows with n and p2 with m, which would move every score as the network grows."""
    p1, p2, *others = positions(block).values()
    return [p1 / max(block.size.nodes, 1), p2 - block.size.edges, *others]


DEGREE = Features("degree", {"degree": "Its links"}, lambda block: [block.degree])
TPP = Features(
    "tpp",
    {
        "p1_per_n": "Triads in which it is an end of the only link",
        "p2_less_m": "Triads in which it stands apart from the only link",
        "p3": "Open paths that it ends",
        "p4": "Open paths that it is the centre of",
        "p5": "Its triangles",
    },
    _without_drift,
    measures=(with_triangles,),
)
NEIGHBOURS_LIP = Features(
    "neighbours_lip",
    {
        "prominence_prob": "The chance that some neighbour leads it to new links",
        "prominence_index": "The total influence of its neighbours",
    },
    lambda block: [block.nodes["prominence_prob"], block.nodes["prominence_index"]],
    readings=(first_contacts,),
    measures=(with_lip, with_neighbours_lip),
)
LIP = Features(
    "lip",
    {"lip": "The share of its links that a neighbour soon copied"},
    lambda block: [block.nodes["lip"]],
    readings=(first_contacts,),
    measures=(with_lip,),
)
