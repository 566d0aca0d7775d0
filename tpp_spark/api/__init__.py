"""The Python API: the commands as functions.

Events are a path, a pandas DataFrame or an Arrow table, which run in this process and give pandas
DataFrames; or a Spark DataFrame or GraphFrame, which run on Spark and give Spark DataFrames. No
call changes a setting of the Spark session or leaves anything cached; see `cache_scope`.
"""

from tpp_spark.api.describing import (
    census,
    evolution,
    generate,
    influence,
    inspect,
    read_events,
    snapshot,
)
from tpp_spark.api.predicting import (
    evaluate,
    features,
    load_model,
    needs_graphframes,
    predict,
    save_model,
    score,
    train,
)
from tpp_spark.api.results import Census, Evaluation, Evolution, Influence, Prediction
from tpp_spark.api.spreading import degree_discount, spread
from tpp_spark.engine.caching import cache_scope
from tpp_spark.engine.spark.tuning import TUNING
from tpp_spark.errors import InputError
from tpp_spark.learning.model import Model

__all__ = [
    "TUNING",
    "Census",
    "Evaluation",
    "Evolution",
    "Influence",
    "InputError",
    "Model",
    "Prediction",
    "cache_scope",
    "census",
    "degree_discount",
    "evaluate",
    "evolution",
    "features",
    "generate",
    "influence",
    "inspect",
    "load_model",
    "needs_graphframes",
    "predict",
    "read_events",
    "save_model",
    "score",
    "snapshot",
    "spread",
    "train",
]
