"""Benchmark inputs, written once as Parquet files of `src`, `dst` and `time`.

A graph is named `rmat:EDGES`, `sparse:EDGES`, `groups:EDGES`, `grown:EVENTS`, or by a path.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import tpp_spark as tpp

FOLDER = Path("out/benchmarks")
STEPS = 13


def rmat(edges: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Graph500's generator: 16 edges a node, quadrants 0.57, 0.19, 0.19 and 0.05."""
    scale = round(np.log2(edges / 16))
    src, dst = np.zeros((2, edges), np.int64)
    for _ in range(scale):
        draw = random.random(edges, np.float32)
        src = src << 1 | (draw >= 0.76)
        dst = dst << 1 | ((draw >= 0.57) & (draw < 0.76) | (draw >= 0.95))
    names = random.permutation(1 << scale)
    return names[src], names[dst]


def sparse(edges: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A mean degree of about 5, between nodes close on a ring: like roads or kinship."""
    nodes = edges // 3
    src, names = random.integers(nodes, size=edges), random.permutation(nodes)
    return names[src], names[(src + random.geometric(0.1, edges)) % nodes]


def groups(edges: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Communities of 50, with a fifth of the edges going elsewhere, mostly to a few nodes."""
    nodes = edges // 400 * 50
    src, names = random.integers(nodes, size=edges), random.permutation(nodes)
    near = src // 50 * 50 + random.integers(50, size=edges)
    far = (nodes * random.random(edges) ** 2).astype(np.int64)
    return names[src], names[np.where(random.random(edges) < 0.2, far, near)]


def simple_graph(name: str) -> Path:
    """Each edge once, as `src` < `dst` among ids 0 to n - 1: what every peer likes best."""
    path = FOLDER / f"{Path(name).name.replace(':', '-')}.parquet"
    if path.exists():
        return path
    kind, _, size = name.partition(":")
    random = np.random.default_rng(0)
    if make := {"rmat": rmat, "sparse": sparse, "groups": groups}.get(kind):
        src, dst = make(int(float(size)), random)
    elif kind == "grown":
        src, dst = tpp.generate(int(float(size)))[["src", "dst"]].to_numpy().T
    else:
        events = pa.concat_tables(tpp.read_events(name).events.collect())
        src, dst = events["src"].to_numpy(), events["dst"].to_numpy()
    src, dst = np.unique([src, dst], return_inverse=True)[1].reshape(2, -1)
    keys = random.permutation(
        np.unique((np.minimum(src, dst) << 32 | np.maximum(src, dst))[src != dst])
    )
    edges = {
        "src": keys >> 32,
        "dst": keys & 0xFFFFFFFF,
        "time": random.integers(STEPS, size=len(keys)),
    }
    FOLDER.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(edges), path, row_group_size=1 << 17)
    return path


def describe(path: Path) -> str:
    degree = np.bincount(np.concatenate(pq.read_table(path, columns=["src", "dst"]).columns))
    paths = (degree * (degree - 1) // 2).sum()
    return f"{np.count_nonzero(degree):,} nodes, {degree.sum() // 2:,} edges, {paths:,} two-paths"
