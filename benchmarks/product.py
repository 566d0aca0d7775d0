"""Every command and its main options, through each interface, on a generated network.

    python benchmarks/product.py 5e6 [--interfaces python tpp spark-submit] [--only census]

Python is timed within this process, and the others as whole processes. Each job runs once.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import graphs
import numpy as np
import pandas as pd
from processes import BIN, run_process

import tpp_spark as tpp

SEED = 7
#: The command, its arguments, and its options as Python names them.
Job = tuple[str, list[object], dict[str, object]]


def written_inputs(events: int) -> Path:
    folder = graphs.FOLDER / f"product-{events}"
    if not folder.exists():
        folder.mkdir(parents=True)
        log, random = tpp.generate(events, seed=SEED), np.random.default_rng(SEED)
        log["amount"] = random.integers(1, 100, len(log))
        log.to_parquet(folder / "events.parquet", index=False)
        named = log.assign(src="u" + log.src.astype(str), dst="u" + log.dst.astype(str))
        named.to_csv(folder / "events.csv", index=False)
        ids = np.unique([log.src, log.dst])
        facts = {"id": ids, "team": [f"t{n % 50}" for n in ids], "age": ids % 60}
        pd.DataFrame(facts).to_parquet(folder / "nodes.parquet")
        pairs = pd.DataFrame(random.choice(ids, (len(ids), 2)), columns=["src", "dst"])
        pairs.to_parquet(folder / "pairs.parquet")
        tpp.save_model(tpp.train("links", log, horizon="6mo"), folder / "model.json")
    return folder


def jobs(folder: Path) -> dict[str, Job]:
    log, pairs, nodes = (folder / f"{name}.parquet" for name in ("events", "pairs", "nodes"))
    links, scoring, ahead = ["links", log], [folder / "model.json", log], {"horizon": "6mo"}
    return {
        "inspect": ("inspect", [log], {}),
        "census": ("census", [log], {}),
        "census, CSV with text ids": ("census", [folder / "events.csv"], {}),
        "census --directed": ("census", [log], {"directed": True}),
        "census --period": ("census", [log], {"period": "1y"}),
        "evolution": ("evolution", [log], {"period": "1y"}),
        "influence": ("influence", [log], {}),
        "train links": ("train", links, ahead),
        "train --directed": ("train", links, ahead | {"directed": True}),
        "train --links all": ("train", links, ahead | {"links": "all"}),
        "train, weights and attributes": (
            "train",
            links,
            ahead | {"columns": "src=src,dst=dst,time=time,weight=amount", "attributes": nodes},
        ),
        "score": ("score", scoring, {}),
        "score --exclude": ("score", scoring, {"exclude": pairs}),
        "score --pairs": ("score", scoring, {"pairs": pairs}),
        "score --explain": ("score", scoring, {"explain": True}),
        "evaluate links": ("evaluate", links, ahead),
        "predict links": ("predict", links, ahead),
        "predict prominence": ("predict", ["prominence", log], ahead),
    }


def in_python(command: str, arguments: list[object], options: dict[str, object]) -> None:
    found = getattr(tpp, command)(*arguments, **options)
    for table in ("profiles", "nodes", "pairs", "events", "scores"):
        getattr(found, table, None)  # Tables are made when first asked for.


def as_process(
    interface: str, command: str, arguments: list[object], options: dict[str, object]
) -> None:
    words = [BIN / "tpp", command]
    if interface == "spark-submit":
        words = [BIN / interface, "--driver-memory", "4g", f"jobs/{command}.py"]
    words += arguments
    words += [f"--{name}" + f"={value}" * (value is not True) for name, value in options.items()]
    if command != "inspect":
        out = graphs.FOLDER / ("trained.json" if command == "train" else f"product-{command}")
        words += ["--out", out, "--overwrite"]
    run_process(*words)


INTERFACES = {"python": in_python} | {
    name: partial(as_process, name) for name in ("tpp", "spark-submit")
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("events", type=float)
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--only", default="", help="the jobs whose names hold this")
    given = parser.parse_args()
    warm_ups = jobs(written_inputs(20_000))
    print(f"{'':32}" + "".join(f"{name:>14}" for name in given.interfaces))
    for name, job in jobs(written_inputs(int(given.events))).items():
        if given.only in name:
            in_python(*warm_ups[name])  # So that no one compiles kernels.
            print(f"{name:32}", end="")
            for interface in given.interfaces:
                began = time.perf_counter()
                INTERFACES[interface](*job)
                print(f"{time.perf_counter() - began:12.1f} s", end="", flush=True)
            print()


if __name__ == "__main__":
    main()
