"""What the report opens with, and what the methods text says, for results with planted troubles."""

import html
import re
import shutil

import pandas as pd
import pytest
from figure_tables import as_written
from PIL import Image

from latentbold.config.study import parse_study
from latentbold.core.result_tables import columns_at
from latentbold.core.results import write_data, write_result
from latentbold.paths import PACKAGE
from latentbold.render.references import REFERENCES, cited
from latentbold.stages.listed import STAGES
from latentbold.workflow.methods import as_markdown, methods
from latentbold.workflow.report import report, sections_of

DECLARED = {table.pattern: table.columns for stage in STAGES.values() for table in stage.plan.tables}
FIT = {"max_rhat": 1.002, "min_ess_bulk": 900, "min_ess_tail": 800, "divergences": 0, "chains": 4, "draws": 1000}
FIT |= {"algorithm": "nuts", "thinning": 1}
FIT |= {"converged": True, "problem": None, "attempts": 1, "adapt_delta": 0.8, "options": "0, 2"}
FIT |= {"learns": False}
RANK = {"looic_difference_se": [0, 5] * 2, "looic_weight": [1, 0] * 2, "bad_k": 0, "observations": [400, 400, 20, 20]}
RANK |= {"reliable": True}
ETA = {"parameter": "eta", "level": None}
RECOVERED = ETA | {"mean_r": 0.9, "sd_r": 0.1, "bias": 0, "rmse": 1, "coverage": 1, "simulations": 50, "unconverged": 0}
SOUND = {
    "data/unmatched": {},
    "comparison/ranking": RANK
    | {"model": ["A", "B"] * 2, "unit": ["trial"] * 2 + ["subject"] * 2, "looic": [100, 150] * 2}
    | {"looic_difference": [0, 50] * 2, "waic": [100, 150] * 2, "converged": True, "winner": [True, False] * 2},
    **{f"fits/{model}/diagnostics": FIT for model in "AB"},
    **{f"fits/{model}/bounds": ETA | {"low": 0, "high": 12, "near_high": 0.5, "piled_on": None} for model in "AB"},
    "fits/A/pointwise": {"draws": 4000},
    "fits/A/subjects": ETA | {"subject": "01", "trials": 20, "responses_vary": True},
    "fits/A/group": ETA | {"kind": "estimate", "mean": 3, "sd": 1, "hdi_low": 1, "hdi_high": 5},
    "validation/summary": {"level": ["subject", "trial", "overall"], "r": 0.9, "msd": 0.1, "bayes_p": 0.5}
    | {"observed": 1, "predicted": 1, "points": 20, "outside": 9, "passed": True, "scheme": "static"}
    | {"measure": "mean choice", "replicates": 1000, "model": "A", "not_replayed": None},
    "recovery/parameters": RECOVERED,
    "recovery/differences": {},
    "imaging/runs": {"subject": "01", "run": ["run-1", "run-2"], "volumes": 200, "tr": 2, "sampled_at": 1}
    | {"unit": "% signal", "unsteady": 0, "brain_mask": True},
    "imaging/events": {"subject": "01", "glm": "m", "run": ["run-1"], "event": "cue", "events": 20},
    "preprocessed/runs": {"subject": ["01", "02"], "run": "run-1", "slice_timing": [True, False], "coverage": 1},
    "preprocessed/registration": {
        "subject": ["01", "02"],
        "step": ["T1 to template", "EPI to template"],
        "passed": True,
    },
    "imaging/regressors": {"subject": "01", "glm": "m", "regressor": "cue", "events": 20, "vif": 2},
    "imaging/contrasts": {"subject": "01", "glm": "m", "contrast": "c", "runs": 2, "mask_loss": 0},
}
CONFIG = {
    "data": {"trials": "trials.csv"},
    "task": {"endowment": 6, "impact": 2},
    "models": {"A": "vicarious", "B": "impartial"},
    "recovery": {},
    "imaging": {"bids": "bids", "derivatives": "none", "glms": {"m": {"events": {"cue": {}}}}},
}


def write_table(results, name, values):
    """The declared columns that `values` does not fill are blank. Without values there is no row."""
    (results / name).parent.mkdir(parents=True, exist_ok=True)
    single = values and not any(isinstance(x, list) for x in values.values())
    table = pd.DataFrame([values] if single else values)
    write_result(as_written(table, columns_at(f"{name}.tsv", DECLARED)), results / f"{name}.tsv")


@pytest.fixture
def finished(tmp_path):
    def make(changes=(), **config):
        for name, values in SOUND.items():
            write_table(tmp_path, name, values | dict(changes).get(name, {}))
        write_data(pd.DataFrame({"subject": ["01"] * 3, "choice": [0, 2, None]}), tmp_path / "data/trials.tsv")
        study = parse_study(CONFIG | config | {"results": tmp_path})
        (tmp_path / "figures").mkdir(exist_ok=True)
        for name in (name for section in sections_of(study) for name in section.figures):
            Image.new("RGB", (30, 30)).save(tmp_path / f"figures/{name}.png", dpi=(300, 300))
        return study

    return make


def opening(text):
    """The cautions, and the findings."""
    parts = re.split(r'<h2 id="cautions">|<h2 id="findings">|<nav', text)
    return [" ".join(html.unescape(part).split()) for part in parts[1:3]]


def test_a_sound_study_opens_with_its_findings_and_no_caution(finished):
    cautions, findings = opening(report(finished(), {}))
    assert "<li>" not in cautions and "The checks that ran raised no caution" in cautions
    assert "A is the winner: its LOOIC is 100.0, ahead of B by 50.0 (SE 5.0)." in findings


@pytest.mark.parametrize(
    ("table", "change", "caution"),
    [
        ("fits/B/diagnostics", {"converged": False, "problem": "R-hat 1.2"}, "B did not converge (R-hat 1.2)"),
        (
            "comparison/ranking",
            {"bad_k": 9, "reliable": [False, True] * 2},
            "Under A, 9 of 400 trials have a Pareto k above 0.7",
        ),
        ("comparison/ranking", {"looic_difference": [0, 9] * 2, "looic_difference_se": 1}, "not decisive"),
        ("comparison/ranking", {"looic_difference_se": [0, 26] * 2}, "leads B by only 50.0 (SE 26.0)"),
        ("comparison/ranking", {"waic": [100, 99] * 2}, "WAIC disagrees with LOOIC: it prefers B"),
        ("validation/summary", {"passed": [False, True, True]}, "A fails a predictive check"),
        ("validation/summary", {"not_replayed": "It reads 'gain'."}, "prior prediction of them. It reads 'gain'."),
        ("recovery/parameters", {"mean_r": 0.4}, "η is recovered weakly (r = .40)"),
        ("recovery/parameters", {"unconverged": 2}, "not converging: 2 fits"),
        ("fits/A/group", {"kind": "difference", "t": 1, "df": 19, "p": 0.3}, "means disagree about η."),
        ("fits/A/bounds", {"piled_on": "high"}, "50% of participants have η near its bound of 12"),
        ("data/unmatched", {"subject": "07", "only_in": "trials", "missing_from": "participants"}, "needed: 07."),
        ("imaging/runs", {"left_out": [None, "it moved"]}, "Left out because it moved: run-2."),
        ("imaging/regressors", {"vif": 40}, "cue is collinear with other regressors for 01"),
    ],
)
def test_each_trouble_opens_the_report(finished, table, change, caution):
    cautions, _ = opening(report(finished({table: change}), {}))
    assert caution in cautions and cautions.count("<li>") == 1


def test_a_failed_check_is_flagged_beside_what_rests_on_the_winner(finished):
    parts = sections_of(finished({"validation/summary": {"passed": False}}))
    flagged = [part.title for part in parts if any("rest on A" in text for text in part.findings + part.notes)]
    assert flagged == ["Parameters of A", "Parameter recovery"]


def test_exclusions_and_circular_regions_open_the_report(tiny, tmp_path):
    results = shutil.copytree(tiny[0] / "results", tmp_path / "results")
    for test in ("blob", "noise"):
        row = {"region": "own", "voxels": 9, "n": 9, "coverage": 1, "effect": 2, "circular": test == "blob"}
        write_table(results, f"imaging/group/{test}/regions", row)
        shutil.copy(results / "figures/group_blob.png", results / f"figures/regions_{test}.png")
    imaging = tiny[1]["imaging"] | {"regions": {"own": {"cluster": "blob"}}}
    cautions, findings = opening(report(parse_study(tiny[1] | {"results": results, "imaging": imaging}), {}))
    assert "Excluded by the config: 10." in cautions and "In blob, the region own is circular" in cautions
    assert "1 cluster survives correction" in findings and "no cluster survives correction" in findings


def test_the_methods_name_the_sampler_that_ran(finished):
    gibbs = {"algorithm": "gibbs", "thinning": 7, "adapt_delta": None}
    versions = {"latentbold": "9.9", "cmdstan": "8.8"}
    mixed = as_markdown(methods(finished({"fits/A/diagnostics": gibbs}), versions))
    assert "We sampled A by Metropolis-within-Gibbs" in mixed and "We sampled B with the No-U-Turn sampler" in mixed
    alike = as_markdown(methods(finished({"fits/A/diagnostics": gibbs, "fits/B/diagnostics": gibbs}), versions))
    assert "each posterior by Metropolis-within-Gibbs (Tierney, 1994)" in alike
    assert "one in every 7 (A) and 7 (B) iterations" in alike
    assert "Hoffman and Gelman" not in alike and "no divergent transition" not in alike


def test_the_methods_say_what_ran(finished):
    changes = {"fits/A/diagnostics": {"attempts": 3, "draws": 4000, "adapt_delta": 0.95}}
    changes |= {"recovery/parameters": {"unconverged": 2}, "imaging/runs": {"left_out": [None, "it moved"]}}
    study = finished(changes, priors="feng2023", data={"trials": "trials.csv", "exclude": ["07"]})
    parts = methods(study, {"latentbold": "9.9", "cmdstan": "8.8"})
    for text in (
        "We excluded 1 participant from all analyses (07).",
        "3 trials of 1 participant, of which 2 have a response",
        "μ ~ Normal(0, 10) and σ ~ half-Cauchy(0, 5)",
        "attempt 3, with 4000 kept draws per chain and a target acceptance rate of 0.95",
        "each posterior with the No-U-Turn sampler",
        "on 4000 evenly spaced draws",
        "A had the lowest LOOIC (100.0)",
        "We left out 2 refits",
        "We left out 1 run of 1 participant. We modelled 1 run",
        "latentbold 9.9",
        "CmdStan 8.8",
    ):
        assert text in as_markdown(parts)
    assert not {"Mixed models", "Decoding", "Group inference"} & set(parts)
    body = " ".join(text for heading, own in parts.items() if heading != "References" for text in own)
    assert {x.partition(",")[0] for x in parts["References"]} == set(
        re.findall(r"([A-Z][\w-]+)(?: et al\.| and \w+)?(?:, | \()(?:19|20)\d\d\b", body)
    )


def test_the_methods_claim_no_preregistration_for_a_pinned_winner(finished):
    ranking = {"model": ["B", "A"] * 2, "winner": [False, True] * 2}
    text = as_markdown(methods(finished({"comparison/ranking": ranking}, winner="A"), {}))
    assert "A was carried forward because the configuration names it. By LOOIC (150.0) it ranked 2 of 2." in text
    assert "advance" not in text


def test_the_methods_give_the_starting_value_and_what_a_missed_trial_does(finished):
    changes = {"fits/A/diagnostics": {"worst_outcome": -1150, "best_outcome": 100, "learns": True}}
    learners = {"A": "rescorla_wagner", "B": "dual_rate"}
    choices, signal = (
        as_markdown(methods(finished(changes, models=learners, task=task), {})) for task in ({}, {"response": "choice"})
    )
    assert "values started at V₀ = 0." in choices and "no likelihood and no update" in choices
    assert "its outcome still updated the value" in signal and "no update" not in signal


def test_a_published_value_is_marked_if_ours_is_unconverged_or_unreliable(finished):
    def entry(model, unit, column="looic"):
        return {"table": "comparison/ranking", "row": {"model": model, "unit": unit}, "column": column, "value": "1.0"}

    values = {"a": entry("A", "trial"), "b": entry("B", "trial"), "c": entry("A", "subject")}
    values["n"] = entry("A", "subject", "observations")
    ranking = {"converged": [True, False] * 2, "reliable": [True, True, False, False]}
    study = finished({"comparison/ranking": ranking}, published={"paper": "X", "values": values})
    section = sections_of(study)[-1]
    assert list(section.tables[0].columns["Here"]) == ["100", "150 (not reliable)", "100 (not reliable)", "20"]
    assert "did not converge" in section.cautions[0] and "Pareto k" in section.cautions[1]


def test_the_methods_name_the_preprocessing_and_the_users_own_model(finished, tmp_path):
    (tmp_path / "mine.stan").write_text(
        "/*\nsummary: my idea\nparameters: {eta: [0, 12]}\n*/\nvector utility(vector eta) { return eta; }"
    )
    (tmp_path / "dataset_description.json").write_text('{"GeneratedBy": [{"Name": "fMRIPrep", "Version": "24.1.1"}]}')
    scans = CONFIG["imaging"] | {"derivatives": tmp_path, "confounds": ["compcor"], "motion_limit": {"mean_fd": 0.3}}
    text = as_markdown(
        methods(finished(imaging=scans, models={"A": str(tmp_path / "mine.stan"), "B": "impartial"}), {})
    )
    assert "with fMRIPrep 24.1.1 (Esteban et al., 2019)" in text and "Behzadi, Y." in text and "ANTs" not in text
    assert "A is the model in mine.stan (my idea), with η in [0, 12]." in text and "displacement over 0.3 mm" in text
    text = as_markdown(methods(finished(imaging=scans | {"derivatives": None}), {}))
    assert "Fourier interpolation in 1 of the runs" in text and "fMRIPrep" not in text
    assert "For 1 participant, the mean functional image stood in for the T1." in text


def test_the_workflow_writes_the_methods_with_the_versions_that_ran(tiny):
    text = (tiny[0] / "results/methods.md").read_text()
    assert f"pandas {pd.__version__}" in text and "256 sign flips" in text and "(n = 9)" in text
    assert "Stan" not in text and not re.search(r"(?<!\\)<b>", text)


def test_every_citation_has_a_reference_and_every_reference_a_use():
    files = PACKAGE.rglob("methods.py")
    source = re.sub(r'"\s+f?"', "", " ".join(file.read_text() for file in files))
    citations = re.findall(r"([A-Z][\w-]+(?: et al\.| and \w+)?)(?:, | \()((?:19|20)\d\d)\b", source)
    assert set(map(", ".join, citations)) == set(REFERENCES)
    assert cited("Holm (1979) and (Li et al., 2011)") == [REFERENCES["Holm, 1979"], REFERENCES["Li et al., 2011"]]


def test_the_report_shows_every_figure_and_its_links_lead_somewhere(tiny):
    results = tiny[0] / "results"
    links = set(re.findall(r'href="(?!#|data:)([^"]+)"', (results / "report.html").read_text()))
    assert {f"figures/{path.name}" for path in results.glob("figures/*.pdf")} < links
    assert all((results / link).is_file() for link in links)


def test_a_figure_setting_reruns_only_figures_and_the_report(tiny, workflow):
    folder, config = tiny
    planned = re.findall(r"^ *(?:local)?rule (\w+):", workflow(folder, config | {"figures": {"dpi": 150}}, "-n"), re.M)
    assert set(planned) == {"draw_behaviour", "draw_brain", "report", "all"}


def test_the_methods_give_the_resets_of_a_users_learning_model(finished, tmp_path):
    (tmp_path / "mine.stan").write_text(
        "/*\nextends: rescorla_wagner\n*/\nvector next_value(vector outcome, vector alpha) { return alpha .* outcome; }"
    )
    models = {"A": str(tmp_path / "mine.stan"), "B": "impartial"}
    text = as_markdown(methods(finished(models=models, task=CONFIG["task"] | {"reset": ["block"]}), {}))
    assert "A is the model in mine.stan, with" in text and text.count("started afresh for each block") == 1
