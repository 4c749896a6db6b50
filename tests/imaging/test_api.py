"""One small study through Snakemake: the API must give its numbers, and the examples of docs/api.md must run on it."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from threadpoolctl import threadpool_limits

import latentbold as lb
from latentbold.core.fingerprint import PACKAGE, _imports
from latentbold.core.results import FORMAT_VERSION, write_result
from latentbold.imaging.glm.design import task_regressors
from latentbold.imaging.runs.timing import Condition, Timing
from latentbold.imaging.space.images import Grid

ROOT = Path(__file__).resolve().parents[2]
SUBJECTS = [f"0{k}" for k in range(1, 9)]
CENTRE = [-34, 18, -16]
MODEL = {
    "events": {"split": {"by": "context", "modulators": ["inequity"]}, "response": {}},
    "contrasts": {"interaction": "split[identified]:inequity - split[unidentified]:inequity"},
}
REGIONS = {"ball": {"sphere": CENTRE, "radius": 5}}
DECODING = {"events": "split", "labels": "inequity > 2", "radius": 2, "regions": REGIONS}
PPI = {"seeds": REGIONS, "contrasts": {"context": "split[unidentified] - split[identified]"}}
PLANTED_FIT = f"""
include: "{ROOT}/Snakefile"
ruleorder: plant > link_model
rule plant:
    output: "results/links/M1/participants.tsv", "results/links/M1/draws.tsv"
    shell: "cp planted/links/M1/* results/links/M1"
"""


def write_study(dataset, folder):
    """Around CENTRE the slope of inequity in the identified context grows with empathy."""
    rng, trials = dataset.rng, []
    dataset.GRID = Grid((7, 8, 6), nib.affines.from_matvec(3 * np.eye(3), np.subtract(CENTRE, 9)))
    people = pd.DataFrame({"subject": SUBJECTS, "empathy": [1.0, 2, 1.2, 1.8, 1.4, 1.6, 2.2, 2.4]})
    for (subject, empathy), run in ((row, run) for row in people.to_numpy() for run in (1, 2)):
        own = pd.DataFrame({"subject": subject, "run": run, "trial": range(16), "choice": 0, "dictator": 6})
        own = own.assign(context=["identified", "unidentified"] * 8, inequity=np.repeat(rng.permutation(8), 2))
        split = own[["trial"]].assign(
            onset=6 + 11 * own.trial + rng.random(16).round(2), duration=2, trial_type="split"
        )
        events = pd.concat([split, split.assign(onset=split.onset + rng.integers(3, 7, 16), trial_type="response")])
        sizes = {"w": (own.inequity * (own.context == "identified")).to_numpy()}
        evoked = task_regressors([Condition("x", split.onset.to_numpy(), np.full(16, 2), sizes)], Timing.spm(100, 2))
        data = rng.normal(100, 1, (*dataset.GRID.shape, 100))
        data[2:5, 2:5, 2:5] += 4 * empathy * evoked["x:w"].to_numpy()
        dataset.add(f"sub-{subject}_task-x_run-{run}", events=events, data=data)
        trials.append(own.assign(recipient=6))
        if subject == "01":
            events.merge(own).to_csv(folder / f"run-{run}_events.tsv", sep="\t", index=False)
            for name, kind in {f"run-{run}_bold.nii.gz": "bold", f"run-{run}_confounds.tsv": "series"}.items():
                shutil.copy(next(dataset.derivatives.glob(f"sub-01/func/*run-{run}*{kind}.*")), folder / name)
    shutil.copy(next(dataset.derivatives.glob("sub-01/func/*mask*")), folder / "brain_mask.nii.gz")
    pd.concat(trials).to_csv(folder / "trials.csv", index=False)
    people.to_csv(folder / "people.csv", index=False)
    return people


def write_fit(results, people):
    """What a fit would leave. Its `alpha` is known exactly; its `lambda` has the same means, but is unknown."""
    for name in ("comparison", "fits/M1", "links/M1"):
        (results / name).mkdir(parents=True)
    write_result(pd.DataFrame({"model": ["M2", "M1"], "winner": [False, True]}), results / "comparison/ranking.tsv")
    groups = {"/": xr.Dataset(attrs={"format_version": 1}), "posterior": xr.Dataset({"alpha": ("draw", [1.0, 2])})}
    xr.DataTree.from_dict(groups).to_netcdf(results / "fits/M1/posterior.nc", engine="h5netcdf")
    means = people[["subject"]].assign(**{"model": "M1", "M1.alpha": people.empathy, "M1.lambda": people.empathy})
    draws = pd.concat(means.assign(draw=draw) for draw in range(10))
    draws["M1.lambda"] = np.random.default_rng(0).normal(size=len(draws))
    write_result(means, results / "links/M1/participants.tsv")
    write_result(draws, results / "links/M1/draws.tsv")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, new_dataset, workflow):
    folder = tmp_path_factory.mktemp("study")
    dataset = new_dataset(folder / "data/bids")
    people = write_study(dataset, folder)
    maps = {"maps": "inequity/interaction"}
    imaging = dataset.config(
        glms={"inequity": MODEL},
        smoothing=4,
        decoding={"fair": DECODING | {"glm": "inequity"}},
        ppi={"links": PPI | {"glm": "inequity"}},
        groups={"interaction": maps} | {x: maps | {"covariates": {"x": f"M1.{x}"}} for x in ("alpha", "lambda")},
        regions=REGIONS | {"found": {"cluster": "interaction"}},
        inference={"permutations": 100},
    )
    course = {"region": "found", "glm": "inequity", "event": "split", "observed": "inequity", "expected": "trial"}
    config = {
        "seed": 5,
        "data": {"trials": "trials.csv", "participants": "people.csv"},
        "task": {"options": [0, 2], "endowment": 6, "impact": 2},
        "models": {"M1": {"model": "egocentric"}},
        "imaging": imaging,
        "time_courses": {"found": course | {"leave_out": False}},
        "uncertainty": {"draws": 10, "permutations": 200},
    }
    targets = ["imaging/runs", "imaging/group/alpha/regions", "uncertainty/clusters", "time_courses/found/verdict"]
    targets += [f"imaging/sub-01/sub-01_desc-{name}" for name in ("fair_scores", "links_seeds")]
    write_fit(folder / "planted", people)
    (folder / "Snakefile").write_text(PLANTED_FIT)
    workflow(folder, config, *(f"results/{x}.tsv" for x in targets))
    shutil.copytree(folder / "planted", folder / "results", dirs_exist_ok=True)
    return folder


@pytest.fixture
def study(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return lb.load_results()


@pytest.fixture
def runs(study):
    return lb.find_runs("data/bids", 1, derivatives="data/bids/derivatives/fmriprep", trials="trials.csv")


@pytest.fixture(autouse=True)
def one_thread():
    """As in the workflow's jobs: BLAS sums in another order on more."""
    with threadpool_limits(1):
        yield


def in_memory(**changes):
    """The first participant's runs as a notebook would hold them."""
    images = [nib.load(f"run-{run}_bold.nii.gz") for run in (1, 2)]
    given = {
        "bold": [nib.Nifti1Image(np.ascontiguousarray(x.get_fdata()), x.affine) for x in images],
        "events": [pd.read_csv(f"run-{run}_events.tsv", sep="\t").convert_dtypes()[::-1] for run in (1, 2)],
        "confounds": [pd.read_csv(f"run-{run}_confounds.tsv", sep="\t") for run in (1, 2)],
        "mask": nib.load("brain_mask.nii.gz"),
    }
    return lb.load_runs(**given | {"tr": 2} | changes)


def assert_same_map(ours, theirs):
    assert_allclose(ours.get_fdata(), theirs.get_fdata(), rtol=1e-6, atol=1e-7)
    assert_array_equal(ours.affine, theirs.affine)
    assert ours.header.get_intent() == theirs.header.get_intent()


def assert_same_table(ours, theirs):
    ours, theirs = (table.reset_index(drop=True).dropna(axis=1, how="all") for table in (ours, theirs))
    assert_frame_equal(ours, theirs, check_dtype=False, rtol=1e-9)


def test_the_examples_run(study):
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL):
        exec(example, names)
    assert list(names["draws"]["posterior"]["alpha"]) == [1, 2] and list(names["slopes"]) == SUBJECTS
    assert nib.load("interaction_t.nii.gz").get_fdata()[3, 3, 3] > 10
    assert set(names["surviving"]["region"]) == {"brain", "insula"}
    assert names["by_empathy"].maps["t"].get_fdata()[3, 3, 3] > 10


def test_glm_equals_the_workflows(study, runs):
    for own in (runs, in_memory()):
        fit = lb.glm(own, MODEL, smoothing=4)
        for stat in ("effect", "variance", "t"):
            assert_same_map(fit.maps["interaction"][stat], study.maps("inequity/interaction", stat)["01"])
        assert_same_table(fit.design.iloc[:, 1:], study.table("imaging/sub-01/sub-01_desc-inequity_design").iloc[:, 1:])


def test_searchlight_equals_the_workflows(study, runs):
    decoded = lb.searchlight(runs, MODEL, **DECODING)
    assert_same_map(decoded.maps["all"]["score"], study.maps("fair/all", "score")["01"])
    assert_same_map(decoded.betas, study.image("imaging/sub-01/sub-01_desc-fair_betas"))
    assert_same_table(decoded.scores, study.table("imaging/sub-01/sub-01_desc-fair_scores"))
    assert decoded.maps["all"]["effect"].get_fdata().std() < decoded.maps["all"]["score"].get_fdata().std()


def test_ppi_equals_the_workflows(study):
    grid = nib.load("brain_mask.nii.gz")
    inside = 3 * np.linalg.norm(np.indices(grid.shape) - 3, axis=0) <= 5
    seeds = {"ball": nib.Nifti1Image(inside.astype(np.uint8), grid.affine)}
    coupling = lb.ppi(in_memory(), MODEL, **PPI | {"seeds": seeds}, smoothing=4)
    assert_same_map(coupling.maps["ball"]["context"]["t"], study.maps("links/ball/context", "t")["01"])


def test_group_test_equals_the_workflows(study):
    maps = {f"sub-{int(k)}": x for k, x in study.maps("inequity/interaction").items()}
    people = pd.read_csv("people.csv").set_index("subject")[::-1]
    options = {"regions": REGIONS, "permutations": 100, "seed": 5}
    result = lb.group_test(maps, people, covariates={"x": "empathy"}, name="alpha", **options)
    for name, image in result.maps.items():
        assert_same_map(image, study.image(f"imaging/group/alpha/{name}"))
    for name in ("clusters", "peaks", "summary", "searches", "regions"):
        ours, theirs = getattr(result, name), study.table(f"imaging/group/alpha/{name}")
        theirs = theirs[theirs.region != "found"] if "region" in theirs else theirs
        assert_same_table(*(table.drop(columns="most_influential", errors="ignore") for table in (ours, theirs)))
    listed = lb.group_test(list(maps.values()), name="interaction", **options)
    assert_allclose(
        listed.clusters.p_fwe_permutation, study.table("imaging/group/interaction/clusters").p_fwe_permutation
    )


def test_a_paired_test_joins_by_id(study):
    effects, variances = (study.maps("inequity/interaction", stat) for stat in ("effect", "variance"))
    result = lb.group_test(effects, minus={k: variances[k] for k in SUBJECTS[:0:-1]}, permutations=100)
    differences = [effects[k].get_fdata() - variances[k].get_fdata() for k in SUBJECTS[1:]]
    assert_allclose(result.maps["t"].get_fdata(), np.mean(differences, 0) / np.std(differences, 0) * 6**0.5, atol=1e-4)
    assert result.left_out.to_numpy().tolist() == [["01", "has only one map of the pair"]]


def test_clusters_survive_only_a_parameter_that_is_known(study):
    survival = study.table("uncertainty/clusters").query("significant and region == 'brain'").set_index("test")
    assert survival.survives["alpha"] == 1 and survival.survives["lambda"] <= 0.2
    reliability = study.table("uncertainty/reliability").set_index("test").reliability
    assert list(reliability.index) == ["lambda"] and reliability["lambda"] < 0.3


def test_without_leave_out_everyone_shares_the_cluster_and_the_verdict_is_circular(study):
    voxels = np.count_nonzero(study.image("imaging/group/interaction/significant").get_fdata())
    assert {study.table(f"imaging/sub-{x}/sub-{x}_series").voxels[0] for x in SUBJECTS} == {voxels}
    assert study.table("time_courses/found/verdict").circular[0] and not list(study.folder.rglob("without"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: lb.glm(in_memory(), MODEL, smothing=4), "Did you mean 'smoothing'"),
        (lambda s: lb.glm(in_memory(), MODEL, smoothing=-1), "smoothing: Input should be greater"),
        (lambda s: lb.glm(in_memory(), MODEL | {"contrasts": {"c": "split[known]"}}), r"unknown term 'split\[known\]'"),
        (lambda s: lb.glm(in_memory(tr=1), MODEL), r"events\[0\]: 4\d% of the events start after .* RepetitionTime"),
        (lambda s: lb.glm(in_memory(tr=2000), MODEL), r"bold\[0\] needs RepetitionTime, in seconds"),
        (lambda s: in_memory(events="run-1_events.tsv"), "there are 2 runs, but it has 1"),
        (lambda s: in_memory(trials="trials.csv"), "Name one of them as `subject`"),
        (lambda s: in_memory(mask=np.ones((7, 8, 6))), "must be a path or a NIfTI image"),
        (lambda s: lb.group_test([*s.maps("inequity/interaction").values()], "people.csv"), "joined by order"),
        (lambda s: s.table("imaging/run"), "Did you mean 'imaging/runs'"),
        (lambda s: s.maps("inequity/interacton"), "Did you mean 'inequity/interaction"),
        (lambda s: s.posterior("M2"), "unknown fitted model 'M2'"),
        (lambda s: lb.load_results("data/bids"), "holds no results"),
    ],
)
def test_mistakes(study, call, message):
    with pytest.raises(lb.InputError, match=message):
        call(study)


def test_format_versions(tmp_path):
    (tmp_path / "logs").mkdir()
    assert lb.load_results(tmp_path).provenance == {}
    (tmp_path / "provenance.json").write_text(json.dumps({"format_version": FORMAT_VERSION, "seed": 3}))
    assert lb.load_results(tmp_path).provenance["seed"] == 3
    (tmp_path / "provenance.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    with pytest.raises(lb.InputError, match="Upgrade latentbold"):
        lb.load_results(tmp_path)


def test_the_import_loads_nothing_and_widens_no_fingerprint():
    code = "import latentbold, sys; print([x for x in sys.modules if x.startswith(('numpy', 'latentbold.'))])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
    assert not _imports(PACKAGE / "__init__.py")
