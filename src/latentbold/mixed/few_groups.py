"""The grouping factors with too few levels for a large-sample test, and the fixed effects that rest on them."""

from dataclasses import dataclass

import numpy as np

from latentbold.mixed.formula import Formula, Term, Variable, term_label
from latentbold.mixed.matrix import is_factor
from latentbold.mixed.model_data import ModelData, is_constant_within

FEW = 20


@dataclass(frozen=True)
class SmallGroup:
    name: str
    levels: int
    df: int  # the levels, less the fixed effects that compare them
    columns: np.ndarray  # whether each fixed effect differs between the levels, or has a random slope over them
    omitted: list[str]  # interactions without which Satterthwaite's test of a term between the levels is too liberal


def small_groups(data: ModelData) -> list[SmallGroup]:
    """Few participants; and few levels of another factor, such as items, if a tested term rests on them."""
    formula, frame, found = data.formula, data.frame, []
    groupings = {part.group: block.groups for part, block in zip(formula.random, data.blocks, strict=True)}
    for group, labels in groupings.items():
        levels = int(labels.max() + 1)
        if levels >= FEW:
            continue
        within = set()
        for variable in formula.predictors:
            values = frame[str(variable)]
            if not is_constant_within((values.cat.codes if is_factor(values) else values).to_numpy(), labels):
                within.add(variable)
        slopes = [set(term) for part in formula.random if part.group == group for term in part.terms]
        varying = [within & set(term) for term in data.fixed.terms]
        columns = np.array([not own or any(own <= slope for slope in slopes) for own in varying])
        is_tested = any(term and rests for term, rests in zip(data.fixed.terms, columns, strict=True))
        if is_tested or term_label(group) == "subject":
            between = sum(not own for own in varying)
            omitted = _omitted_interactions(formula, group, within)
            found.append(SmallGroup(term_label(group), levels, max(levels - between, 1), columns, omitted))
    return found


def _omitted_interactions(formula: Formula, group: Term, within: set[Variable]) -> list[str]:
    """Those of a term between the levels with a random slope that is correlated with the intercept.

    Without one, the term's estimate leans on that correlation, and its standard error takes the correlation as known.
    """
    between = [term for term in formula.fixed if term and not within & set(term)]
    correlated = [part for part in formula.random if part.group == group and () in part.terms]
    slopes = [term for part in correlated for term in part.terms if term and set(term) <= within]
    present = [set(term) for term in formula.fixed]
    return [term_label(slope + term) for term in between for slope in slopes if {*slope, *term} not in present]


def t_reference(groups: list[SmallGroup], contrasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For contrasts of a maximum-likelihood fit: degrees of freedom, and the factor by which their errors are low.

    With many trials a level, they turn a Wald test into the t test of the levels' own effects.
    """
    df, factor = np.full(len(contrasts), np.inf), np.ones(len(contrasts))
    is_used = np.abs(contrasts) > 1e-9 * np.abs(contrasts).max(axis=1, keepdims=True)
    for group in sorted(groups, key=lambda group: -group.df):
        rests = is_used[:, group.columns].any(axis=1)
        df[rests], factor[rests] = group.df, np.sqrt(group.levels / group.df)
    return df, factor
