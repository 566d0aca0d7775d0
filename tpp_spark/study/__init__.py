"""The paper's experiments."""

from tpp_spark.study.plan import Plan
from tpp_spark.study.running import run_study

__all__ = ["Plan", "run_study"]
