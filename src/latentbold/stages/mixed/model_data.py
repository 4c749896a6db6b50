"""The outcome and matrices of a configured mixed model, from the study's tables."""

import pandas as pd

from latentbold.core import expressions
from latentbold.core.tables.columns import column, fold
from latentbold.mixed.formula import parse_formula
from latentbold.mixed.model_data import ModelData, build_model_data
from latentbold.mixed.options import Family
from latentbold.mixed.terms import deciding_test
from latentbold.stages.mixed.config import MixedModel


def _family(model: MixedModel, table: pd.DataFrame, options: int) -> Family:
    """Choices among four or more declared amounts hide no stray code, however seldom some amounts were chosen."""
    formula = parse_formula(model.formula)
    if model.family == "auto" and not model.table and options > 3 and fold(formula.outcome_label) == "choice":
        choices = column(table, "choice")
        if choices.dtype.kind in "fi" and choices.nunique() > 2:
            return "gaussian"
    return model.family


def model_data_of(model: MixedModel, table: pd.DataFrame, options: int = 0) -> ModelData:
    """`options` is the number of `task.options`, against which the trials' choices have been checked."""
    if model.rows:
        table = table[expressions.select(model.rows, table, "rows")]
    section = f"data.tables.{model.table}" if model.table else "data"
    family = _family(model, table, options)
    data = build_model_data(parse_formula(model.formula), table, model.coding, model.center, family, section)
    deciding_test(data, model.test)  # so that a dry run refuses a test that the model cannot have
    return data
