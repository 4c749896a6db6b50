"""The index of a BIDS folder against pybids. `./run benchmark bids` times the two."""

from oracles.bids_index import by_latentbold, by_pybids, indexed_by_pybids, write_study


def test_runs_companions_and_inherited_metadata_equal_pybids(tmp_path):
    write_study(tmp_path, people=3)
    theirs = by_pybids(*indexed_by_pybids(tmp_path))
    assert len(theirs) == 3 * 2 * 2
    assert {metadata["FlipAngle"] for *_, metadata in theirs.values()} == {60, 70, 80}
    assert by_latentbold(tmp_path) == theirs
