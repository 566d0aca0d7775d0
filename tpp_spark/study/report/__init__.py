"""The report of `tpp study`, drawn from its results.json alone."""

from tpp_spark.study.report.overview import study_report
from tpp_spark.study.report.prediction import links_figure

__all__ = ["links_figure", "study_report"]
