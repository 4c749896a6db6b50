"""The atlas's labels, and the truth behind simulated scans."""

from latentbold.core.result_tables import ResultTable

ATLAS_LABELS = ResultTable("imaging/atlas/aal", "index name")
TRUE_EFFECTS = ResultTable("simulated/truth/effects", "effect x y z fwhm subject amplitude")
TABLES = (ATLAS_LABELS, TRUE_EFFECTS)
