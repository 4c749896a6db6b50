"""The tables of the predictive checks and of parameter recovery."""

from latentbold.core.result_tables import ResultTable

COMPARED_COLUMNS = "subject parameter level kind truth mean sd hdi_low hdi_high converged"
"""Truth and estimate in one simulated study."""
SCORE_COLUMNS = "mean_r sd_r bias coverage rmse simulations unconverged"
"""How well a quantity is recovered over many such studies."""

SUMMARY = ResultTable(
    "validation/summary",
    "level r msd bayes_p observed predicted points outside r_single_trials passed scheme measure replicates model "
    "not_replayed",
)
POINTS = ResultTable("validation/points", "level label observed mean sd hdi_low hdi_high scheme")

BATCH = ResultTable("recovery/batches/{kind}/{first}-{last}", f"{COMPARED_COLUMNS} pooling? simulation")
PARAMETERS = ResultTable("recovery/parameters", f"parameter level {SCORE_COLUMNS}")
DIFFERENCES = ResultTable("recovery/differences", f"parameter level {SCORE_COLUMNS}")
SIMULATIONS = ResultTable("recovery/simulations", f"{COMPARED_COLUMNS} simulation")
TRADE_OFFS = ResultTable("recovery/trade_offs", "first second r")
RECOVERY_TABLES = {
    "parameters": PARAMETERS,
    "differences": DIFFERENCES,
    "simulations": SIMULATIONS,
    "trade_offs": TRADE_OFFS,
}
POOLING = ResultTable("recovery/pooling", f"pooling parameter level kind {SCORE_COLUMNS} error_saved")

TABLES = (SUMMARY, POINTS, BATCH, *RECOVERY_TABLES.values(), POOLING)
