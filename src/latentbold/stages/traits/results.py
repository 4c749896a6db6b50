"""The tables of the analyses across participants."""

from latentbold.core.result_tables import ResultTable

VALUES = ResultTable("traits/values", "subject ...")
CORRELATIONS = ResultTable(
    "traits/correlations",
    "variable trait method n within_groups r ci_low ci_high p p_holm influential r_without p_without slope intercept "
    "left_out",
    text="variable trait influential left_out",
)
MEDIATION = ResultTable(
    "traits/mediation/{name}",
    "effect estimate se ci_low ci_high p standardised predictor mediator outcome samples n within_groups left_out",
    text="left_out",
)
TABLES = (VALUES, CORRELATIONS, MEDIATION)
