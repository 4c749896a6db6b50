"""Decoding and gPPI on planted truth, and through Snakemake as a user runs them."""

import nibabel as nib
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from latentbold.config.study import Imaging, parse_study
from latentbold.core.results import read_result
from latentbold.imaging.glm.design import contrast_weights
from latentbold.imaging.glm.first_level import fit_glm
from latentbold.imaging.glm.participant import load_participant
from latentbold.imaging.patterns.betas import trial_betas
from latentbold.imaging.patterns.searchlight import Machine
from latentbold.imaging.patterns.single_trials import fold_sets_in, trial_table
from latentbold.imaging.runs.bids import find_runs
from latentbold.imaging.space.regions import sphere
from latentbold.simulate.bold import Head, start_dataset, write_participant
from latentbold.simulate.bold_events import trial_weights
from latentbold.simulate.bold_settings import Bold
from latentbold.stages.ppi.seeds import seed_designs
from latentbold.workflow.report import sections_of


def test_planted_pattern_and_coupling_come_back(tmp_path):
    rng, bold = np.random.default_rng(0), Bold(voxel_size=8, noise=0.3)
    trials = pd.DataFrame({"subject": "01", "run": np.repeat([1, 2], 40), "trial": np.tile(range(1, 41), 2)})
    trials["context"], trials["dictator"] = (
        rng.permutation(["identified", "unidentified"] * 40),
        rng.choice([6, 12], 80),
    )
    trials["recipient"] = 12 - trials["dictator"]
    head, root = Head.of(bold), tmp_path / "simulated/bids"
    start_dataset(root, ["01"], bold)
    write_participant(root, trials, 2 * trial_weights(trials, bold), head, bold, rng)
    glm = {"events": {"split": {"by": "context", "modulators": "dictator"}, "response": {}}}
    decoding = {"glm": "m", "events": "split", "labels": "dictator > 7", "by": "context"}
    ppi = {"glm": "m", "seeds": {"s": {"sphere": [0, 0, 0], "radius": 1}}, "contrasts": {"c": "seed"}}
    imaging = Imaging(glms={"m": glm}, decoding={"d": decoding}, ppi={"p": ppi}).as_run(tmp_path, True)
    models = imaging.glms | {"d": imaging.trial_model("d")}
    participant, decoding = (
        load_participant(find_runs(imaging).runs["01"], imaging, models, trials),
        imaging.decoding["d"],
    )
    series = participant.read(0)

    def near(effect, radius=8):
        return sphere(bold.effects[effect].at, radius, series.grid).on(series.grid)[series.mask]

    table = trial_table(decoding, participant.conditions["d"])
    betas, scores = trial_betas(participant, "d", decoding, table, series), {}
    for level in ("identified", "unidentified"):
        chosen, fold_sets = fold_sets_in(decoding, table, level)
        scores[level] = Machine().scores(betas[chosen], fold_sets, np.flatnonzero(near("pattern_dacc", 12))[None])[0]
    assert scores["identified"] > 2 > 1 > abs(scores["unidentified"])
    pattern = head.with_patterns(bold, rng).blobs[list(bold.effects).index("pattern_dacc")]
    assert abs(pattern.sum()) < 1e-9 < pattern.std()

    ((_, designs),) = seed_designs(participant, imaging.ppi["p"], series, {"s": near("ventral_insula")})
    t = fit_glm(series, designs).t(contrast_weights(designs, {"split[unidentified]": 1, "split[identified]": -1}))
    assert t[near("coupling_dlpfc")].mean() > 5 and abs(t[near("vision")].mean()) < 2


def test_workflow_with_an_empty_seed_and_a_participant_with_one_run(tmp_path, workflow, dataset):
    for subject, run in [(1, 1), (1, 2), (2, 1), (2, 2), (3, 1), (3, 2), (4, 1)]:
        dataset.add(f"sub-0{subject}_task-x_run-{run}")
    seeds = ["ball", {"found": {"cluster": "value"}}]
    settings = {
        "decoding": {"by-value": {"glm": "m", "events": "cue", "target": "value", "betas": "lss", "regions": "ball"}},
        "ppi": {"links": {"glm": "m", "seeds": seeds, "contrasts": {"ab": "cue[a] - cue[b]", "own": "seed"}}},
        "groups": {"value": {"maps": "by-value/all"}, "found": {"maps": "links/found/ab"}},
        "regions": {"ball": {"sphere": [9, 9, 9], "radius": 5}, "none": {"cluster": "value"}},
    }
    course = {"glm": "m", "event": "cue", "observed": "value", "expected": "trial"}
    courses = {"ball": course | {"region": "ball", "rows": "trial > 1"}, "none": course | {"region": "none"}}
    config = {"imaging": dataset.config({"by": "kind"}, **settings), "time_courses": courses}
    workflow(tmp_path, config)
    folder = tmp_path / "results/imaging"
    study = parse_study(config | {"results": tmp_path / "results"})
    parts = {part.title: part for part in sections_of(study)}
    assert parts["Group test: found"].findings == ["found was not tested: no cluster survived to define the seed."]
    assert "no cluster of value survived" in parts["Connectivity: links"].findings[0]
    assert "none was not tested" in parts["Time course: none"].findings[0]
    assert "n = 4" in parts["Time course: ball"].findings[0]
    assert "n = 3" in parts["Group test: value"].findings[0]
    assert "has no score for 04: it takes two runs" in parts["Decoding: by-value"].cautions[0]
    assert all((tmp_path / f"results/figures/{name}.png").exists() for part in parts.values() for name in part.figures)
    assert nib.load(folder / "sub-01/sub-01_desc-byValue_betas.nii.gz").shape == (*dataset.GRID.shape, 24)
    means = [nib.load(path).get_fdata().mean() for path in sorted(folder.glob("sub-*/*stat-score*"))]
    assert_allclose(read_result(folder / "decoding/by-value/scores.tsv").query("region == 'brain'").score, means, 1e-4)
    assert nib.load(next(folder.glob("sub-01/*linksBall_contrast-own_stat-t*"))).get_fdata()[3, 3, 3] > 10
    courses["ball"]["expected"] = "trail"
    assert "Did you mean 'trial'" in workflow(tmp_path, config, "-n", fails=True)
