"""The tables of the fits, of their ranking, and of what they hand to other analyses."""

from pathlib import Path

from latentbold.core.result_tables import ResultTable

FIT_COLUMNS = {
    "subjects": "subject parameter level mean sd hdi_low hdi_high trials responses_vary group converged",
    "group": "parameter level group kind mean sd hdi_low hdi_high t df p p_positive converged",
    "bounds": "parameter level low high near_low near_high piled_on converged",
    "diagnostics": "max_rhat min_ess_bulk min_ess_tail divergences chains draws converged problem attempts "
    "algorithm thinning adapt_delta cpu_seconds options worst_outcome best_outcome learns",
}
"""The tables beside every posterior, wherever it is stored."""

SUBJECTS = ResultTable("fits/{model}/subjects", FIT_COLUMNS["subjects"])
GROUP = ResultTable("fits/{model}/group", FIT_COLUMNS["group"])
BOUNDS = ResultTable("fits/{model}/bounds", FIT_COLUMNS["bounds"])
DIAGNOSTICS = ResultTable("fits/{model}/diagnostics", FIT_COLUMNS["diagnostics"], text="options")
FIT_TABLES = {"subjects": SUBJECTS, "group": GROUP, "bounds": BOUNDS, "diagnostics": DIAGNOSTICS}
POINTWISE = ResultTable("fits/{model}/pointwise", "unit subject row elpd_loo elpd_waic p_loo pareto_k draws converged")
RANKING = ResultTable(
    "comparison/ranking",
    "model unit looic looic_se looic_difference looic_difference_se p_loo waic looic_weight waic_weight "
    "stacking_weight bad_k observations reliable converged winner",
)

USED_TRIALS = ResultTable("data/models/{model}/trials", "...")
USED_PARTICIPANTS = ResultTable("data/models/{model}/participants", "...")
LINKED_TRIALS = ResultTable("links/{model}/trials", "subject row model ...")
LINKED_PARTICIPANTS = ResultTable("links/{model}/participants", "subject model ...")
LINKED_DRAWS = ResultTable("links/{model}/draws", "subject model ... draw")

TABLES = (
    *FIT_TABLES.values(),
    POINTWISE,
    RANKING,
    USED_TRIALS,
    USED_PARTICIPANTS,
    LINKED_TRIALS,
    LINKED_PARTICIPANTS,
    LINKED_DRAWS,
)


def winner_in(results: Path) -> str:
    """Of a study whose winner has converged."""
    return str(RANKING.read(results).query("winner")["model"].iloc[0])
