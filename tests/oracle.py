"""Random logs, and the definitions computed the slow and obvious way."""

import random
from collections import defaultdict
from contextlib import contextmanager
from fractions import Fraction
from itertools import combinations, permutations

import networkx as nx
import pandas as pd
import pyarrow as pa
from pyspark.sql import Row


def random_events(seed, nodes=30, count=220, steps=10, name=lambda node: node):
    """With hubs, arrivals, repeats, tied times, both directions and self-loops."""
    draw = random.Random(seed)
    names = [name(node) for node in draw.sample(range(-nodes, 3 * nodes), nodes)]
    events = []
    for _ in range(count):
        time = draw.randrange(steps)
        arrived = 6 + (nodes - 6) * (time + 1) // steps
        u, v = (names[int(arrived * draw.random() ** power)] for power in (1.8, 0.7))
        events.append((u, v, time))
    return events


def frame(session, events):
    """A Spark DataFrame, or without a session a pandas one."""
    table = pd.DataFrame(events, columns=["src", "dst", "time"])
    return session.createDataFrame(table) if session else table


def collect(table):
    """The rows of either engine's DataFrame."""
    if not isinstance(table, pd.DataFrame):
        return table.collect()
    return [_row(row) for row in pa.Table.from_pandas(table).to_pylist()]


@contextmanager
def settings(spark, changes):
    """Change a session for a while, and check that nothing else changes it meanwhile."""
    before = {key: spark.conf.get(key) for key in changes}
    for key, value in changes.items():
        spark.conf.set(key, value)
    try:
        yield
        assert {key: spark.conf.get(key) for key in changes} == changes
    finally:
        for key, value in before.items():
            spark.conf.set(key, value)


def _row(value):
    if isinstance(value, dict):
        return Row(**{name: _row(inner) for name, inner in value.items()})
    return list(map(_row, value)) if isinstance(value, list) else value


def graph(events, as_of, since=-1):
    """Edges carry the sorted `times` of their events."""
    snapshot = nx.Graph()
    for u, v, time in sorted(events, key=lambda event: event[2]):
        if u != v and since <= time < as_of:
            snapshot.add_edge(u, v)
            snapshot[u][v].setdefault("times", []).append(time)
    return snapshot


def profiles(snapshot):
    counts = {node: [0] * 5 for node in snapshot}
    for triple in combinations(snapshot, 3):
        degrees = [sum(snapshot.has_edge(node, other) for other in triple) for node in triple]
        edges = sum(degrees) // 2
        for node, degree in zip(triple, degrees, strict=True):
            if edges:
                counts[node][[(1, 1), (1, 0), (2, 1), (2, 2), (3, 2)].index((edges, degree))] += 1
    return counts


def transitions(earlier, later):
    counts = [[0] * 4 for _ in range(4)]
    for triple in combinations(earlier, 3):
        i, j = (
            sum(g.has_edge(*pair) for pair in combinations(triple, 2)) for g in (earlier, later)
        )
        counts[i][j] += 1
    return counts


def candidates(snapshot, max_hub_degree=10**9):
    """Each pair at distance two, smaller id first, with its common neighbours."""
    pairs = {}
    for s, t in combinations(sorted(snapshot), 2):
        common = [w for w in snapshot[s] if w in snapshot[t] and len(snapshot[w]) <= max_hub_degree]
        if common and not snapshot.has_edge(s, t):
            pairs[s, t] = common
    return pairs


def influences(snapshot):
    """The events (u, v, w), and sigma by (u, v)."""
    events, sigma = set(), {}
    for u, v in permutations(snapshot, 2):
        if snapshot.has_edge(u, v):
            delays = {}
            for w in nx.common_neighbors(snapshot, u, v):
                met, led, followed = (
                    snapshot[a][b]["times"][0] for a, b in ((u, v), (u, w), (v, w))
                )
                if met < led < followed:
                    delays[w] = followed - led
            if delays:
                sigma[u, v] = Fraction(sum(delays.values()), len(delays))
                events |= {(u, v, w) for w, delay in delays.items() if delay < sigma[u, v]}
    return events, sigma


def lip(snapshot):
    """LIP(u), and LIP(u, v)."""
    events, _ = influences(snapshot)
    by_pair = defaultdict(float)
    for u, v, _ in events:
        by_pair[u, v] += 1 / len(snapshot[u])
    by_node = {u: len({w for a, _, w in events if a == u}) / len(snapshot[u]) for u in snapshot}
    return by_node, by_pair


def propflow(snapshot, source, depth=5):
    flow, level, seen = defaultdict(float), {source: 1.0}, {source}
    for _ in range(depth):
        following = defaultdict(float)
        for node, inflow in level.items():
            volume = sum(len(edge["times"]) for edge in snapshot[node].values())
            for other, edge in snapshot[node].items():
                flow[other] += inflow * len(edge["times"]) / volume
                if other not in seen:
                    following[other] += inflow * len(edge["times"]) / volume
        level = following
        seen |= set(following)
    return flow


def prominent(values):
    return {
        node
        for node, value in values.items()
        if 5 * sum(other <= value for other in values.values()) >= 4 * len(values)
        and value > min(values.values())
    }


def growing_events(seed, nodes=240, steps=20):
    """Newcomers at every step, whose pace varies widely and then fades."""
    draw = random.Random(seed)
    arrivals = [node * steps // nodes for node in range(nodes)]
    pace = [draw.lognormvariate(0, 1.2) for _ in range(nodes)]
    events = []
    for time in range(steps):
        here = [node for node in range(nodes) if arrivals[node] <= time]
        weights = [pace[node] * 0.7 ** (time - arrivals[node]) for node in here]
        events += [(*draw.choices(here, weights, k=2), time) for _ in range(50 + 5 * time)]
    return events
