"""The prepared tables. Their columns are the user's own, and `read_data` reads them with their sidecars."""

from latentbold.core.result_tables import ResultTable

TRIALS = ResultTable("data/trials", "...")
PARTICIPANTS = ResultTable("data/participants", "...", text="subject")
FURTHER = ResultTable("data/tables/{name}", "...")
EVENTS = ResultTable("data/events", "...")
UNMATCHED = ResultTable("data/unmatched", "subject only_in missing_from")
TABLES = (TRIALS, PARTICIPANTS, FURTHER, EVENTS, UNMATCHED)
