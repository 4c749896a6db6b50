"""The design of a configured mixed model, from the study's tables."""

import pandas as pd

from latentbold import expressions
from latentbold.config.mixed import MixedModel
from latentbold.mixed.design import Design, build_design
from latentbold.mixed.formula import parse_formula
from latentbold.mixed.terms import deciding_test


def design_of(model: MixedModel, table: pd.DataFrame) -> Design:
    if model.rows:
        table = table[expressions.select(model.rows, table, "rows")]
    section = f"data.tables.{model.table}" if model.table else "data"
    design = build_design(parse_formula(model.formula), table, model.coding, model.center, model.family, section)
    deciding_test(design, model.test)  # so that a dry run refuses a test that the model cannot have
    return design
