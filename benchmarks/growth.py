"""Whether the default model's work follows what it needs: with a vast hub, and with a window.

python benchmarks/growth.py hub LOG HORIZON
python benchmarks/growth.py window EVENTS_A_YEAR
"""

import sys
import time

import graphs
import numpy as np
import pandas as pd
from scale import measure

import tpp_spark as tpp

LEAVES = 1_000_000


def hub(path: str, horizon: str) -> None:
    """The hub's neighbours are the log's own nodes, and then new ones. They come at its pace."""
    events = pd.concat(part.to_pandas() for part in tpp.read_events(path).events.collect())
    events["time"] = pd.to_datetime(events.time, unit="us")
    nodes = np.unique([events.src, events.dst])
    leaves = np.r_[nodes, nodes.max() + 2 + np.arange(LEAVES - len(nodes))]
    times = np.random.default_rng(0).choice(events.time, LEAVES)
    star = pd.DataFrame({"src": nodes.max() + 1, "dst": leaves, "time": times})
    tpp.train("links", events, horizon=horizon)
    for name, log in {"alone": events, "with the hub": pd.concat([events, star])}.items():
        began = time.perf_counter()
        model = tpp.train("links", log, horizon=horizon)
        trained = time.perf_counter()
        rows = len(tpp.score(model, log))
        seconds = f"train {trained - began:.1f} s, score {time.perf_counter() - trained:.1f} s"
        print(f"{name:14}{len(log):10,} events, {rows:,} rows: {seconds}")


def window(size: str) -> None:
    """Ten years in monthly folders, against the last of them alone."""
    year = tpp.generate(int(float(size)))
    since_start = (year.time - year.time.min()) * (364 / 1461)
    folders = {years: graphs.FOLDER / f"years-{years}-{size}" for years in (1, 10)}
    for years, folder in folders.items():
        for start in range(2025 - years, 2025) if not folder.exists() else ():
            times = (pd.Timestamp(start, 1, 1) + since_start).dt.floor("s").dt.as_unit("us")
            part = year.assign(time=times, month=start * 100 + times.dt.month)
            part.to_parquet(folder, partition_cols=["month"], index=False)
    model, when = graphs.FOLDER / "window.json", ["--as-of=2024-12-30"]
    for in_process in (True, False):
        for name, job in {
            "census": ["census", "--window=1y", "--out", graphs.FOLDER / "result"],
            "train": ["train", "links", "--window=1y", "--horizon=14d", "--out", model],
            "score": ["score", model, "--out", graphs.FOLDER / "result"],
        }.items():
            for years, folder in folders.items():
                found = measure([*job, folder, *when], in_process).partition(", by stage")[0]
                print(f"{name:8}{years:3} years{found}", flush=True)


if __name__ == "__main__":
    {"hub": hub, "window": window}[sys.argv[1]](*sys.argv[2:])
