"""The tables on other priors, model recovery and cross-validation."""

from latentbold.core.result_tables import ResultTable
from latentbold.stages.models.results import FIT_COLUMNS, FIT_TABLES

REFIT_TABLES = {
    name: ResultTable(f"sensitivity/{{preset}}/{name}", FIT_COLUMNS[name], text=" ".join(table.text))
    for name, table in FIT_TABLES.items()
}
"""Of the winner under another preset of priors."""
MOVEMENTS = ResultTable("sensitivity/parameters", "priors parameter level r mean_shift_sd largest_shift_sd converged")
GROUP_BY_PRIORS = ResultTable("sensitivity/group", f"priors {FIT_COLUMNS['group']}")
PRIOR_PREDICTIONS = ResultTable("sensitivity/prior_predictions", "quantity priors low high share")

CONTESTS = ResultTable("recovery/batches/models/{model}/{first}-{last}", "simulated fitted looic converged simulation")
CONFUSION = ResultTable("recovery/confusion", "simulated fitted share inverse wins")

FOLD = ResultTable("comparison/folds/{model}/{fold}", "subject elpd integration_ess model converged")
KFOLD = ResultTable(
    "comparison/kfold",
    "model kfoldic kfoldic_se kfoldic_difference kfoldic_difference_se converged min_integration_ess",
)

TABLES = (*REFIT_TABLES.values(), MOVEMENTS, GROUP_BY_PRIORS, PRIOR_PREDICTIONS, CONTESTS, CONFUSION, FOLD, KFOLD)
