"""Recall at 10 of our methods and of outside recommenders, for the table in docs/results.md.

    python benchmarks/lists.py DATA [NETWORK ...]

Each outside recommender gets the settings of its grid that did best on the window before the test,
for a sample of the nodes. Its lists are kept, and judged by `tpp evaluate --predictions`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As implicit asks; it has threads of its own.

import numpy as np
import pandas as pd
import pyarrow as pa
import recommenders
from accuracy import LINKS, WITH_DIGG

import tpp_spark as tpp

OUT = Path("out/benchmarks/lists")
OURS = ["popular", "aa", "tem+", "temporal"]
TUNING_NODES = 2000


def tuned_lists(name: str, path: Path, as_of: object, horizon: object) -> pd.DataFrame:
    log = tpp.read_events(path)
    length, cutoff = log.time_axis.duration(horizon), log.time_axis.instant(as_of)
    events = pa.concat_tables(log.events.collect()).to_pandas().query("time < @cutoff")
    ids, ends = np.unique([events.src, events.dst], return_inverse=True)
    events["src"], events["dst"] = np.sort(ends.reshape(2, -1), axis=0)

    def links_at(instant: int, half_life: float | None):
        known = events[events.time < instant]
        aged = known.assign(age=(instant - known.time) / length.length)
        return recommenders.link_matrix(aged, len(ids), half_life)

    earlier = length.shift(cutoff, -1)
    before = links_at(earlier, None)
    is_known = before.getnnz(axis=1) > 0
    new = (links_at(cutoff, None) - before).multiply(is_known).tocsr()
    new.eliminate_zeros()
    gainers = np.flatnonzero(is_known & (new.getnnz(axis=1) > 0))
    nodes = np.random.default_rng(0).permutation(gainers)[:TUNING_NODES]

    def hits(setting: tuple) -> int:
        rows = setting[0](links_at(earlier, setting[1]), nodes)
        return int(new[rows.src.to_numpy(), rows.dst.to_numpy()].sum())

    recommend, half_life = max(recommenders.settings(name), key=hits)
    print(f"  {name}: {recommend.keywords}, half-life {half_life}", flush=True)
    rows = recommend(links_at(cutoff, half_life), np.arange(len(ids)))
    return rows.assign(src=ids[rows.src], dst=ids[rows.dst])


def evaluated(network: str, data: Path) -> dict:
    file, as_of, horizon = WITH_DIGG[network]
    print(network, flush=True)
    command = [Path(sys.executable).with_name("tpp"), "evaluate", "links", data / file]
    command += [f"--as-of={as_of}", f"--horizon={horizon}", f"--methods={','.join(OURS)}"]
    for name in recommenders.GRIDS:
        if not (path := OUT / f"{network}-{name}.parquet").exists():
            tuned_lists(name, data / file, as_of, horizon).to_parquet(path, index=False)
        command.append(f"--predictions={name}={path}")
    subprocess.run(
        [*command, "--out", OUT / network, "--overwrite"], check=True, capture_output=True
    )
    (fold,) = json.loads((OUT / network / "metrics.json").read_text())["folds"]
    return {name: method["lists"] for name, method in fold["methods"].items()}


def show(found: dict[str, dict]) -> None:
    names = [*recommenders.GRIDS, *OURS]
    print(f"\n| | {' | '.join(names)} | 95% interval | Expected over hits |")
    print("|---" * (len(names) + 3) + "|")
    for network, lists in found.items():
        best, ours = max(one["hits"] for one in lists.values()), lists["temporal"]
        bold = ["**" * (lists[name]["hits"] == best) for name in names]
        cells = [f"{b}{lists[name]['recall']:.3f}{b}" for name, b in zip(names, bold, strict=True)]
        cells.append(" to ".join(f"{end:.3f}" for end in ours["recall_interval"]))
        row = " | ".join(cells).replace("0.", ".")
        print(f"| {network} | {row} | {ours['expected_hits'] / ours['hits']:.2f} |")
    rivals = {"the best outside": list(recommenders.GRIDS)} | {name: [name] for name in OURS[:-1]}
    for rival, among in rivals.items():
        ratios = (
            lists["temporal"]["hits"] / max(lists[name]["hits"] for name in among)
            for network, lists in found.items()
            if network in LINKS
        )
        print(f"temporal over {rival}, without Digg: {geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    show({name: evaluated(name, Path(sys.argv[1])) for name in sys.argv[2:] or WITH_DIGG})
