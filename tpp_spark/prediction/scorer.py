"""A method with its fitted predictor: what executors score with, in `evaluate` and `score`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from tpp_spark.errors import InputError
from tpp_spark.feature_sets.measuring import columns_of, matrix
from tpp_spark.feature_sets.pair.indices import CN
from tpp_spark.feature_sets.pair.order import ENDS
from tpp_spark.graph.pair_tiles import PairTile
from tpp_spark.graph.pairs import Ends, Pairs
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.predicting import affine_in_degrees
from tpp_spark.learning.calibration import Calibration
from tpp_spark.learning.model import Model
from tpp_spark.learning.predictors import Linear, Predictor, probability
from tpp_spark.prediction.links.sources import stored_source
from tpp_spark.prediction.methods import Method, stored_features
from tpp_spark.storage import files

REASONS = 3
REASONS_TYPE = pa.list_(
    pa.struct({"feature": "string", "value": "f8", "contribution": "f8", "description": "string"})
)


@dataclass(frozen=True)
class Scorer:
    method: Method
    predictor: Predictor | None = None
    calibration: Calibration | None = None
    #: What descriptions call a pair's first and second end.
    ends: tuple[str, str] = "the more active one", "the less active one"

    @classmethod
    def of(cls, model: Model) -> Scorer:
        """Computes the features and candidates that the model names, whatever its method is now."""
        sets = tuple(stored_features(model.task, recipe) for recipe in model.features)
        if not sets or (model.predictor is None and len(columns_of(sets)) != 1):
            raise InputError("This model is damaged: it has no score. Restore it or train again.")
        method = Method(sets, sources=tuple(map(stored_source, model.sources)))
        scorer = cls(method, model.predictor, model.calibration)
        if model.settings.get("directed"):
            return replace(scorer, ends=("the sender", "the receiver"))
        return (
            replace(scorer, ends=("the user", "the item")) if model.training.two_sided else scorer
        )

    @property
    def descriptions(self) -> dict[str, str]:
        return {
            name: text.replace(ENDS["first"], self.ends[0]).replace(ENDS["second"], self.ends[1])
            for features in self.method.features
            for name, text in features.columns.items()
        }

    def of_features(self, features: Array) -> Array:
        """What ranks cases: log-odds, or the index itself."""
        return (
            self.predictor.log_odds(features) if self.predictor else np.asarray(features[0], float)
        )

    def of_pairs(self, pairs: Ends) -> Array:
        sets, tile = self.method.features, pairs.tile
        affine = [features.affine(tile.constants) for features in sets if features.affine]
        if isinstance(self.predictor, Linear) and len(affine) == len(sets):
            assert isinstance(pairs, Pairs)
            weights = self.predictor.folded(np.concatenate(affine))
            return affine_in_degrees(pairs.s, pairs.t, pairs.common, tile.nodes["degree"], weights)
        return self.of_features(matrix(sets, pairs))

    @property
    def of_candidates(self) -> Callable[[Ends], Array] | None:
        """`of_pairs`, or None if the score is just the number of common neighbours."""
        return None if self.method.features == (CN,) and not self.predictor else self.of_pairs

    def of_rows(self, tile: PairTile, nodes: Array, partners: Array) -> Array:
        scores = np.empty(len(nodes))
        for rows, pairs in tile.pairs(nodes, partners):
            scores[rows] = self.of_pairs(pairs)
        return scores

    def shown(self, scores: Array) -> Array:
        """As users see scores: probabilities, for a learnt method."""
        if self.calibration:
            scores = self.calibration.apply(scores)
        return probability(scores) if self.predictor else scores

    def reasons(self, features: Array) -> Any:
        """For each case, the features that raised its score most."""
        features = features.astype(np.float64, copy=False)
        moved = self.predictor.contributions(features) if self.predictor else features
        best = np.argsort(-moved, axis=0, kind="stable")[:REASONS]
        names, described = columns_of(self.method.features), self.descriptions
        fields = {
            "feature": pa.array(names).take(best.T.ravel()),
            "value": np.take_along_axis(features, best, 0).T.ravel(),
            "contribution": np.take_along_axis(moved, best, 0).T.ravel(),
            "description": pa.array([described[name] for name in names]).take(best.T.ravel()),
        }
        offsets = np.arange(features.shape[1] + 1, dtype=np.int32) * len(best)
        entries = pa.StructArray.from_arrays(list(fields.values()), list(fields))
        return pa.ListArray.from_arrays(offsets, entries)


def read_model(uri: str) -> Model:
    """A model file that this release can score with."""
    text = files.read_bytes(uri)
    try:
        Scorer.of(model := Model.from_json(text))
    except InputError as error:
        raise InputError(f"{files.display(uri)}: {error}") from None
    return model
