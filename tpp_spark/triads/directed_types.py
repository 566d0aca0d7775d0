"""The 16 types of directed triad, and the 36 positions that a node can have in them.

Holland and Leinhardt name a type by its mutual, one-way and absent pairs, with a letter for Down,
Up, Cyclic or Transitive. A position adds the node's own links: in a -> b -> c, of type 021C, the
three nodes are at t021C_out, t021C_out_in and t021C_in.
"""

from itertools import product

import numpy as np

from tpp_spark.graph.history import IN, OUT

MUTUAL = OUT | IN
REVERSE = np.array([0, IN, OUT, MUTUAL])
TYPES = (
    *("003", "012", "102", "021D", "021U", "021C", "111D", "111U"),
    *("030T", "030C", "201", "120D", "120U", "120C", "210", "300"),
)
_WAYS = {OUT: "out", IN: "in", MUTUAL: "mutual"}


def _type_of(xy: int, xz: int, yz: int) -> str:
    mutual, absent = map((xy, xz, yz).count, (MUTUAL, 0))
    counts = f"{mutual}{3 - mutual - absent}{absent}"
    nodes = [{xy, xz}, {REVERSE[xy], yz}, {REVERSE[xz], REVERSE[yz]}]
    if counts == "111":
        return counts + ("D" if {IN, MUTUAL} in nodes else "U")
    return counts if counts in TYPES else counts + "CDUT"[({OUT} in nodes) + 2 * ({IN} in nodes)]


def _position_of(xy: int, xz: int, yz: int) -> str:
    own = [_WAYS[way] for way in sorted((xy, xz)) if way]
    return "_".join([f"t{_type_of(xy, xz, yz)}", *(own or ["apart"])])


_CELLS = list(product(range(4), repeat=3))
#: By the types of x-y, x-z and y-z: the triad's place in TYPES.
TYPE_OF = np.array([TYPES.index(_type_of(*cell)) for cell in _CELLS]).reshape(4, 4, 4)
#: For each position of x, its cells. There are two, unless y and z are alike.
POSITION_CELLS = {
    name: [cell for cell in _CELLS if _position_of(*cell) == name]
    for name in (_position_of(*cell) for cell in sorted(_CELLS, key=TYPE_OF.__getitem__))
}
