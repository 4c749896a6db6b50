"""The simulated tables, and the truth behind them."""

from latentbold.core.result_tables import ResultTable

TRIALS = ResultTable("simulated/trials", "...")
PARTICIPANTS = ResultTable("simulated/participants", "subject ...")
TRUE_PARAMETERS = ResultTable("simulated/truth/parameters", "subject parameter level value")
TRUE_LATENTS = ResultTable("simulated/truth/latents", "subject run trial ...")
TABLES = (TRIALS, PARTICIPANTS, TRUE_PARAMETERS, TRUE_LATENTS)
