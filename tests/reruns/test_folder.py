"""Whose the results folder is, and how content is recognised."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.core.fingerprint import fingerprint
from latentbold.core.reruns import digests
from latentbold.core.reruns.aliases import literal, original
from latentbold.core.reruns.folder import Journal, own_files, paths_in, require_ours, require_outside


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("out/data").mkdir(parents=True)
    Path("out/data/trials.tsv").write_text("precious")
    Path("linked").symlink_to("out")
    Path("shortcut.tsv").symlink_to("out/data/trials.tsv")
    Path("elsewhere.tsv").write_text("precious")
    Path("out/data/way_out.tsv").symlink_to(tmp_path / "elsewhere.tsv")


@pytest.mark.parametrize("results", ["out", "./out/", "~/out", "linked", "out/data/..", "."])
@pytest.mark.parametrize(
    "trials", ["out/data/trials.tsv", "~/linked/data/trials.tsv", "shortcut.tsv", "out/data/way_out.tsv"]
)
def test_an_input_in_the_results_is_refused_however_they_are_spelt(results, trials):
    study = parse_study({"results": results, "data": {"tables": {"ratings": {"file": trials}}}})
    with pytest.raises(InputError, match=r"holds the (input|study)"):
        require_outside(study.results, paths_in(study.data))


def test_results_may_lie_within_the_data():
    require_outside(Path("bids/derivatives/latentbold"), [Path("bids"), Path("elsewhere.tsv")])


@pytest.mark.parametrize("name", ["notes.txt", "logs/scanner.log", "records/consent.pdf", "fits/mine/group.tsv"])
def test_a_folder_with_other_files_is_refused(name):
    path = Path("results", name)
    path.parent.mkdir(parents=True)
    path.touch()
    with pytest.raises(InputError, match=f"did not write: {name}"):
        require_ours(Path("results"), lambda name: False)


def test_clutter_and_the_outputs_of_the_studys_own_rules_may_stay():
    Path("results").mkdir()
    for name in (".DS_Store", "Thumbs.db", "~$ranking.xlsx", "mine.txt"):
        Path("results", name).touch()
    require_ours(Path("results"), lambda name: name == "mine.txt")
    with pytest.raises(InputError, match=r"did not write: mine.txt\."):
        require_ours(Path("results"), lambda name: False)


def test_a_study_may_lie_within_anothers_results_but_not_in_its_folders():
    for name in ("results", "results/pilot"):
        require_ours(Path(name), lambda name: False)
        Journal(Path(name))
    Path("results/pilot/mixed.tsv").touch()
    require_ours(Path("results"), lambda name: False)
    assert not [names for _, names in own_files(Path("results")) if "mixed.tsv" in names]
    with pytest.raises(InputError, match="belongs to the results in"):
        require_ours(Path("results/fits/pilot"), lambda name: False)


def test_two_runs_cannot_write_one_folder_at_once():
    held = Journal(Path("results"))
    code = "from pathlib import Path; from latentbold.core.reruns.folder import Journal; Journal(Path('results'))"
    assert (
        "Another run is writing" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
    del held


def test_a_remembered_hash_yields_to_new_content_of_the_same_size_and_time(monkeypatch):
    monkeypatch.setattr(digests, "SETTLED_SECONDS", 0)
    path, reads, read = Path("scan.nii"), [], digests._read
    monkeypatch.setattr(digests, "_read", lambda path: reads.append(path) or read(path))
    for content in (b"a" * 200_000, b"b" * 200_000):
        before = path.exists() and digests.stamp(path)
        while not path.exists() or digests.stamp(path) == before:  # until the clock has ticked
            path.write_bytes(content)
            os.utime(path, (1e9, 1e9))
        assert digests.digest(path) == digests.digest(path) == hashlib.sha256(content).hexdigest()
    assert len(reads) == 2


@pytest.mark.parametrize("name", ["a{b}/c.csv", "t{1}.csv", "<results>/x", "a{", "plain.csv"])
def test_an_alias_has_no_wildcard_and_leads_back(name):
    assert not set("{}<>") & set(str(literal(name)))
    assert original(literal(name) / "below") == Path(name, "below")


def test_only_what_code_does_counts_toward_its_fingerprint():
    def of(source):
        path = Path(f"{abs(hash(source))}.py").absolute()
        path.write_text(source)
        return fingerprint(path)

    plain = of("def f(x):\n    return g(x, 1)\n")
    assert (
        of('"""Why."""\n\ndef f(x):  # why\n    """What."""\n    return g(\n        x,\n        1,\n    )\n') == plain
    )
    assert len({plain, *(of(f"def f(x):\n    return g(x, {x})\n") for x in (0, 1.0, True, None, "'1'"))}) == 6
