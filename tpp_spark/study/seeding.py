"""Figure 9: how far influence spreads, a horizon later, from the newcomers that a method picks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from tpp_spark.graph.blocks import Block, Columns, concat, select, take
from tpp_spark.learning.model import Model
from tpp_spark.prediction.methods import features_of
from tpp_spark.prediction.prominence.cohort import candidate_features, cohort
from tpp_spark.prediction.scorer import Scorer
from tpp_spark.study import diffusion
from tpp_spark.study.diffusion import SpreadGraph
from tpp_spark.study.experiments import Experiment

SIZES = range(5, 51, 5)
REFERENCE = "DegreeDiscount"


def spread(experiment: Experiment, models: Mapping[str, Model]) -> dict[str, Any]:
    later = SpreadGraph.of(experiment.later.snapshot())
    scorers = {name: Scorer.of(model) for name, model in models.items()}

    def scored(block: Block) -> Columns:
        return take(select(block.with_ids().nodes, ("id", "hash")), block.nodes["candidate"]) | {
            name: scorer.of_features(candidate_features(block, scorer.method.features))
            for name, scorer in scorers.items()
        }

    sets = features_of(scorer.method for scorer in scorers.values())
    snapshot = cohort(experiment.problem, experiment.cutoff, sets, labelled=False)
    rows = concat(snapshot.parcels.map(scored).collect())
    # Ties fall by hash, as in DegreeDiscount, since ids often tell who arrived first.
    seeds = {name: rows["id"][np.lexsort((rows["hash"], -rows[name]))].tolist() for name in scorers}
    earlier = SpreadGraph.of(experiment.cutoff.snapshot())
    seeds[REFERENCE] = earlier.degree_discount(SIZES[-1], rows["id"].tolist())
    sizes = sorted({min(size, len(rows["id"])) for size in SIZES})

    def curve(model: str, ids: list[Any]) -> dict[str, list[float]]:
        seed_sets = (ids[:size] for size in sizes)
        estimates = later.spread(model, seed_sets, diffusion.TRIALS, experiment.cutoff.seed)
        means, errors = zip(*estimates, strict=True)
        return {"spread": list(means), "standard_error": list(errors)}

    return {
        "as_of": experiment.label(experiment.later),
        "trials": diffusion.TRIALS,
        "seeds": sizes,
        "models": {
            model: {name: curve(model, ids) for name, ids in seeds.items()}
            for model in diffusion.MODELS
        },
    }
