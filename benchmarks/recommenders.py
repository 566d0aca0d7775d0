"""Outside recommenders. Each turns a matrix of weighted links into ten partners for some nodes."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse

warnings.filterwarnings("ignore", "Method expects CSR")  # From within implicit.

K = 10
#: In horizons. None weighs all links alike.
HALF_LIVES = (None, 0.25, 1, 4)

Recommender = Callable[[sparse.csr_matrix, np.ndarray], pd.DataFrame]


def link_matrix(events: pd.DataFrame, size: int, half_life: float | None) -> sparse.csr_matrix:
    """`events` have the codes `src` < `dst`, and an `age` in horizons."""
    links = events.groupby(["src", "dst"], as_index=False).age.min()
    weights = np.ones(len(links)) if half_life is None else 0.5 ** (links.age / half_life) + 1e-6
    upper = sparse.csr_matrix((weights, (links.src, links.dst)), (size, size), np.float32)
    return (upper + upper.T).tocsr()


def als(links: sparse.csr_matrix, nodes: np.ndarray, factors: int, alpha: float) -> pd.DataFrame:
    from implicit.als import AlternatingLeastSquares

    model = AlternatingLeastSquares(factors, regularization=10, alpha=alpha, random_state=0)
    model.fit(links, show_progress=False)
    return _best(links, nodes, lambda some: model.user_factors[some] @ model.item_factors.T)


def bm25(links: sparse.csr_matrix, nodes: np.ndarray, neighbours: int, b: float) -> pd.DataFrame:
    from implicit.nearest_neighbours import BM25Recommender

    model = BM25Recommender(neighbours, B=b)
    model.fit(links.astype(float), show_progress=False)
    return _best(links, nodes, lambda some: (links[some] @ model.similarity).toarray())


def pagerank(links: sparse.csr_matrix, nodes: np.ndarray, restart: float) -> pd.DataFrame:
    """Personalised PageRank, by ten steps of the power method."""
    strength = np.maximum(np.asarray(links.sum(axis=0)).ravel(), 1e-12)
    step = (links @ sparse.diags((1 - restart) / strength)).astype(np.float32).tocsr()

    def visits(some: np.ndarray) -> np.ndarray:
        walkers = np.zeros((len(strength), len(some)), np.float32)
        for _ in range(10):
            walkers[some, np.arange(len(some))] += restart
            walkers = step @ walkers
        return walkers.T

    return _best(links, nodes, visits)


GRIDS: dict[str, list[Recommender]] = {
    "ALS": [partial(als, factors=f, alpha=a) for f, a in product((16, 64, 256), (10, 100))],
    "BM25": [partial(bm25, neighbours=n, b=b) for n, b in product((20, 200), (0.25, 0.75))],
    "PageRank": [partial(pagerank, restart=r) for r in (0.15, 0.4, 0.7)],
}


def settings(name: str) -> Iterator[tuple[Recommender, float | None]]:
    return product(GRIDS[name], HALF_LIVES)


def _best(
    links: sparse.csr_matrix, nodes: np.ndarray, scores_of: Callable[[np.ndarray], np.ndarray]
) -> pd.DataFrame:
    """The best strangers."""
    parts = []
    for some in np.array_split(nodes, -(-len(nodes) // 128)):
        scores = np.array(scores_of(some), order="C")
        scores[links[some].nonzero()] = scores[np.arange(len(some)), some] = -np.inf
        best = np.argpartition(-scores, K, axis=1)[:, :K]
        found = np.take_along_axis(scores, best, 1)
        parts.append({"src": np.repeat(some, K), "dst": best.ravel(), "score": found.ravel()})
    return pd.concat(map(pd.DataFrame, parts))
