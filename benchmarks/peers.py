"""Contenders on one machine. Each reads the same file, on the same cores.

It does its timed work, holds the result in memory, and returns a function that gives the answer in
a common form: triangles by node id, or the rows (src, score, perhaps dst) of each node's top 10.
"""

import heapq
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

import tpp_spark as tpp

Answer = Callable[[], pd.DataFrame]
CORES = len(os.sched_getaffinity(0))
K = 10


@cache
def cn_model() -> tpp.Model:
    events = pd.DataFrame({"src": [1, 2], "dst": [2, 3], "time": [0, 1]})
    return tpp.train("links", events, method="cn", horizon=1)


def our_census(path: Path) -> Answer:
    profiles = tpp.census(path, columns="src,dst").profiles
    return lambda: profiles[["id", "p5"]]


def our_top(path: Path) -> Answer:
    best = tpp.score(cn_model(), path, top_k=K)
    return lambda: best[["src", "score", "dst"]]


def _arrays(path: Path) -> tuple[np.ndarray, np.ndarray, int]:
    src, dst = (column.to_numpy() for column in pq.read_table(path, columns=["src", "dst"]))
    return src, dst, int(dst.max()) + 1


def _by_id(triangles: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"id": np.arange(len(triangles)), "triangles": np.rint(triangles)})


def _networkit_graph(path: Path):
    import networkit

    src, dst, nodes = _arrays(path)
    graph = networkit.Graph(nodes)
    graph.addEdges((src.astype(np.uint64), dst.astype(np.uint64)))
    return networkit, graph


def networkit_census(path: Path) -> Answer:
    networkit, graph = _networkit_graph(path)
    clustering = networkit.centrality.LocalClusteringCoefficient(graph, turbo=True).run().scores()
    degree = np.array(networkit.centrality.DegreeCentrality(graph).run().scores())
    return lambda: _by_id(np.array(clustering) * degree * (degree - 1) / 2)


def graphblas_census(path: Path) -> Answer:
    """Two masked products of the lower triangle, after ordering the nodes by degree."""
    import graphblas

    src, dst, nodes = _arrays(path)
    rank = np.argsort(np.argsort(np.bincount(np.r_[src, dst])))
    src, dst = rank[src], rank[dst]
    up = graphblas.Matrix.from_coo(
        np.minimum(src, dst), np.maximum(src, dst), True, nrows=nodes, ncols=nodes
    )
    pair = graphblas.semiring.plus_pair[int]
    # By the edge opposite the highest corner, and by the edge opposite the middle one.
    below, around = pair(up @ up.T).new(mask=up.S), pair(up @ up).new(mask=up.S)
    parts = below.reduce_rowwise(), below.reduce_columnwise(), around.reduce_columnwise()
    triangles = sum(part.new().to_dense(0) for part in parts)[rank]
    return lambda: _by_id(triangles)


def networkit_top(path: Path) -> Answer:
    """Node by node, since its list of all pairs takes 400 bytes a pair."""
    networkit, graph = _networkit_graph(path)
    finder = networkit.linkprediction.MissingLinksFinder(graph)
    index = networkit.linkprediction.CommonNeighborsIndex(graph)
    rows = []
    for node in graph.iterNodes():
        scored = index.runOn(finder.findFromNode(node, 2))
        best = heapq.nsmallest(K, ((-score, dst) for (_, dst), score in scored))
        rows += [(node, -score, dst) for score, dst in best]
    return lambda: pd.DataFrame(rows)


def sparse_dot_topn_top(path: Path) -> Answer:
    """[A I] times [A; -n(A + I)], which leaves out linked pairs. Its ties fall anyhow."""
    from scipy import sparse
    from sparse_dot_topn import sp_matmul_topn

    src, dst, nodes = _arrays(path)
    half = sparse.csr_matrix((np.ones(len(src), np.int32), (src, dst)), (nodes, nodes))
    links, same = half + half.T, sparse.identity(nodes, np.int32, "csr")
    left, right = (
        sparse.hstack([links, same], "csr"),
        sparse.vstack([links, -nodes * (links + same)], "csr"),
    )
    best = sp_matmul_topn(left, right, top_n=K, threshold=0, n_threads=CORES).tocoo()
    return lambda: pd.DataFrame({"src": best.row, "score": best.data})


def igraph_census(path: Path) -> Answer:
    import igraph

    src, dst, nodes = _arrays(path)
    graph = igraph.Graph(nodes, np.c_[src, dst])
    clustering, degree = graph.transitivity_local_undirected(mode="zero"), np.array(graph.degree())
    return lambda: _by_id(np.array(clustering) * degree * (degree - 1) / 2)


def _duckdb(path: Path, query: str) -> Answer:
    import duckdb

    settings = {"threads": CORES, "memory_limit": "12GB", "temp_directory": f"{path}.spill"}
    with duckdb.connect(config=settings) as database:
        database.read_parquet(str(path)).select("src::int AS src, dst::int AS dst").create("edges")
        found = database.sql(query).df()
    return lambda: found


def duckdb_census(path: Path) -> Answer:
    """The self-join, with edges that point to the end of higher degree."""
    return _duckdb(
        path,
        """WITH degrees AS (
            SELECT id, count(*) AS d FROM (SELECT unnest([src, dst]) AS id FROM edges) GROUP BY id
        ), up AS MATERIALIZED (
            SELECT if(s.d <= t.d, src, dst) AS a, if(s.d <= t.d, dst, src) AS b
            FROM edges JOIN degrees s ON s.id = src JOIN degrees t ON t.id = dst
        )
        SELECT id, count(*) FROM (
            SELECT unnest([x.a, x.b, y.b]) AS id
            FROM up x JOIN up y ON x.b = y.a JOIN up z ON z.a = x.a AND z.b = y.b
        ) GROUP BY id""",
    )


def duckdb_top(path: Path) -> Answer:
    return _duckdb(
        path,
        f"""WITH arcs AS MATERIALIZED (FROM edges UNION ALL SELECT dst, src FROM edges), pairs AS (
            SELECT x.dst AS src, y.dst AS dst, count(*) AS score
            FROM arcs x JOIN arcs y ON x.src = y.src AND x.dst <> y.dst GROUP BY ALL
        )
        SELECT src, score, dst FROM pairs ANTI JOIN arcs USING (src, dst)
        QUALIFY row_number() OVER (PARTITION BY src ORDER BY score DESC, dst) <= {K}""",
    )


def _arcs(path: Path) -> np.ndarray:
    """A direction for each edge by its time, and both for a third of them."""
    src, dst, time = (column.to_numpy() for column in pq.read_table(path))
    return np.r_[np.c_[src, dst][time % 3 != 0], np.c_[dst, src][time % 3 != 1]]


def _connected(triads: list[int]) -> Answer:
    """igraph counts in floating point, so the three vast types are not compared."""
    return lambda: pd.DataFrame(enumerate(triads[3:]))


def our_directed(path: Path) -> Answer:
    found = tpp.census(pd.DataFrame(_arcs(path), columns=["src", "dst"]), directed=True)
    return _connected(list(found.summary["triads"].values()))


def our_undirected(path: Path) -> None:
    _ = tpp.census(pd.DataFrame(_arcs(path), columns=["src", "dst"])).summary


def igraph_directed(path: Path) -> Answer:
    """It gives the 16 totals, and no node's positions."""
    import igraph

    return _connected(list(igraph.Graph(edges=_arcs(path), directed=True).triad_census()))


def our_model(path: Path) -> None:
    log = tpp.read_events(path)
    tpp.score(tpp.train("links", log, horizon=1), log)


def als_model(path: Path) -> None:
    from implicit.als import AlternatingLeastSquares
    from scipy import sparse
    from threadpoolctl import threadpool_limits

    src, dst, nodes = _arrays(path)
    half = sparse.csr_matrix((np.ones(len(src), np.float32), (src, dst)), (nodes, nodes))
    with threadpool_limits(1, "blas"):  # As implicit asks; it has threads of its own.
        model = AlternatingLeastSquares(128, num_threads=CORES, random_state=0)
        model.fit(links := half + half.T, show_progress=False)
    model.recommend(np.arange(nodes), links, K)


CONTENDERS = {
    "census": {
        "tpp-spark": our_census,
        "networkit": networkit_census,
        "graphblas": graphblas_census,
        "igraph": igraph_census,
        "duckdb": duckdb_census,
    },
    "top10": {
        "tpp-spark": our_top,
        "networkit": networkit_top,
        "sparse_dot_topn": sparse_dot_topn_top,
        "duckdb": duckdb_top,
    },
    "directed": {
        "tpp-spark": our_directed,
        "igraph": igraph_directed,
        "undirected": our_undirected,
    },
    "model": {"tpp-spark": our_model, "als": als_model},
}
