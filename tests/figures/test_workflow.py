"""Figures through Snakemake, as a user runs it."""

import re

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from latentbold.core.results import read_result

STUDY = {
    "data": {"trials": "trials.csv", "levels": {"kind": ["=1+1", "$x$"]}},
    "mixed_models": {"speed": "rt ~ kind + (1 | subject)"},
    "imaging": {"groups": {"noise": {"maps": "sub-{subject}.nii"}}, "inference": {"permutations": 100}},
}


@pytest.fixture(scope="module")
def finished(workflow, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    trials = {"subject": np.repeat(range(1, 6), 8), "kind": ["=1+1", "$x$"] * 20, "rt": rng.normal(size=40)}
    pd.DataFrame(trials).to_csv(folder / "trials.csv", index=False)
    for subject in range(1, 6):
        volume = rng.normal(size=(8, 8, 8)).astype(np.float32)
        nib.save(nib.Nifti1Image(volume, np.diag([4, 4, 4, 1])), folder / f"sub-{subject}.nii")
    workflow(folder, STUDY)
    return folder


def test_the_source_table_holds_each_participants_means(finished):
    drawn = read_result(finished / "results/figures/mixed_speed.tsv").query("element == 'participant'")
    expected = pd.read_csv(finished / "trials.csv", dtype={"subject": str}).groupby(["subject", "kind"])["rt"].mean()
    assert drawn.set_index(["subject", "x"])["observed"].to_dict() == pytest.approx(expected.to_dict())
    assert read_result(finished / "results/figures/group_noise.tsv").empty


def test_snakemakes_report_has_categories_captions_and_tables(finished, workflow):
    workflow(finished, STUDY, "--report", "snakemake.html")
    page = (finished / "snakemake.html").read_text()
    for text in ("Behaviour", "Brain", "mixed_speed.png", "estimates.tsv", "clusters.tsv", "The clusters that survive"):
        assert text in page


def test_a_figure_setting_reruns_only_figures_and_the_report(finished, workflow):
    printed = workflow(finished, STUDY | {"figures": {"dpi": 100, "double_column": 127, "labels": {"knid": "Kind"}}})
    ran = set(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", printed))
    assert ran == {"draw_behaviour", "draw_brain", "report", "all"}
    assert imread(finished / "results/figures/mixed_speed.png").shape[1] == pytest.approx(500, abs=1)
    assert "Did you mean 'kind'" in printed
