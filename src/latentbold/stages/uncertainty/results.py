"""How often each cluster survives, and how reliable each covariate is: per group test, and for all together."""

from latentbold.core.result_tables import ResultTable

_CLUSTERS = "region cluster sign voxels significant peak_t x y z survives draws test"
_RELIABILITY = "covariate reliability test"

OWN_CLUSTERS = ResultTable("uncertainty/tests/{name}/clusters", _CLUSTERS)
OWN_RELIABILITY = ResultTable("uncertainty/tests/{name}/reliability", _RELIABILITY)
CLUSTERS = ResultTable("uncertainty/clusters", _CLUSTERS)
RELIABILITY = ResultTable("uncertainty/reliability", _RELIABILITY)
TABLES = (OWN_CLUSTERS, OWN_RELIABILITY, CLUSTERS, RELIABILITY)
