"""The design of a configured mixed model, from the study's tables."""

import pandas as pd

from latentbold import expressions
from latentbold.config.mixed import MixedModel
from latentbold.mixed.design import Design, build_design
from latentbold.mixed.formula import parse_formula


def design_of(model: MixedModel, table: pd.DataFrame) -> Design:
    if model.rows:
        table = table[expressions.select(model.rows, table, "rows")]
    return build_design(parse_formula(model.formula), table, model.coding, model.center, model.family)
