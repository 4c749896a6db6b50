"""The tables of a mixed model."""

from latentbold.core.result_tables import ResultTable

WALD_COLUMNS = "estimate se ci_low ci_high statistic df p"

TESTS = ResultTable("mixed/{name}/tests", "term chisq df p p_chisq f df_denominator p_f samples test significant")
ESTIMATES = ResultTable("mixed/{name}/estimates", f"term {WALD_COLUMNS} p_wald term_significant")
SLOPES = ResultTable("mixed/{name}/slopes", f"term level {WALD_COLUMNS}")
RANDOM = ResultTable("mixed/{name}/random", "group levels statistic term other_term estimate")
MEANS = ResultTable(
    "mixed/{name}/means", "level x observed fitted ci_low ci_high predictor continuous factor", text="x"
)
SUBJECTS = ResultTable("mixed/{name}/subjects", "subject level x observed", text="x")
FIT = ResultTable(
    "mixed/{name}/fit",
    "family outcome success counts proportion coding centred factors numbers standardised over_levels at_mean held "
    "left_out rows trials incomplete loglik singular test few_groups omitted_interactions",
    text="success left_out",
)
MODEL_TABLES = {
    "tests": TESTS,
    "estimates": ESTIMATES,
    "slopes": SLOPES,
    "random": RANDOM,
    "means": MEANS,
    "subjects": SUBJECTS,
    "fit": FIT,
}
"""By the names that `analyse` gives them."""
USED_ROWS = ResultTable("data/mixed/{name}", "...")

TABLES = (*MODEL_TABLES.values(), USED_ROWS)
