# Each participant's models, fitted on one read of their runs.
from latentbold.imaging.space.settings import defined
from latentbold.stages.first_level import checks
from latentbold.imaging.runs.bids import find_runs
from latentbold.imaging.runs.names import bids_label, statmap, stats_of
from latentbold.imaging.runs.voxel_checks import PERCENT, glimpse
from latentbold.simulate.bold_events import simulated_runs

# Columns that the config shapes are taken from the trial table, even where an events file has them too.
RECODED = [*study.data.columns, *study.data.levels, *study.data.derived, *study.data.missing]
# What the checks have read of the runs, so that later stages' checks need not read it again.
ACQUIRED = {}


def check_first_level(imaging):
    """Try these models on every run's events, before any job starts."""
    texts = [text for name in (*imaging.glms, *imaging.decoding) for text in imaging.expressions_behind(name)]
    trials = checks.with_stand_ins(TABLES and TABLES.trials, texts, study.models)
    if BOLD:
        checks.check_simulated(imaging, BOLD, trials)
        return
    # Before preprocessing, the designs are checked on the raw runs.
    as_found = raw_scans.as_raw(imaging) if imaging.preprocessing else imaging
    checks.once(
        repr((imaging, study.data, list(study.models), checks.table_digest(trials))),
        [path for runs in FOUND.runs.values() for run in runs for path in run.files],
        lambda: checks.check_runs(as_found, FOUND, trials, RECODED, ACQUIRED),
    )


with plain_errors():
    if IMAGES.preprocessing:
        FOUND = RAW
    elif BOLD:
        FOUND = simulated_runs(study.simulate.subjects, study.data.exclude)
    else:
        FOUND = find_runs(IMAGES, exclude=study.data.exclude)
    if CHECKING:
        check_first_level(IMAGES)

SUBJECTS = list(FOUND.runs)
SCANS = IMAGES.scans.model_copy(update={"select": IMAGES.select | FOUND.select})
OF_SUBJECT = str(RESULTS / "imaging/sub-{subject}/sub-{subject}_")
DESIGNS = [f"{OF_SUBJECT}desc-{bids_label(glm)}_design.tsv" for glm in IMAGES.glms]
SUMMARIES = ("runs", "events", "regressors", "contrasts")
IMAGING += [RESULTS / f"imaging/{name}.tsv" for name in SUMMARIES]


def run_files(wildcards):
    """A participant's images and all that describes them."""
    if IMAGES.preprocessing:
        described = [path for run in FOUND.runs[wildcards.subject] for path in (run.events, *run.sidecars) if path]
        return [IMAGES.derivatives / f"sub-{wildcards.subject}", *map(literal, described)]
    return [IMAGES.bids] if BOLD else [literal(path) for run in FOUND.runs[wildcards.subject] for path in run.files]


def effect_unit():
    """The checks see to it that all runs have the first one's."""
    with plain_errors():
        return PERCENT if BOLD or IMAGES.preprocessing else glimpse(FOUND.runs[SUBJECTS[0]][0].bold).unit


def reading_scans(models=1, seconds=0):
    """The resources of a job that holds a participant's runs. docs/scaling-imaging.md has the measurements."""
    size = lambda w: megabytes(run_files(w), w.subject)
    return needs(mb=lambda w: 350 + 3 * size(w), seconds=lambda w: seconds + size(w) * (0.05 + 0.02 * models))


def map_of(model, contrast, stat):
    """A map's path, with `{subject}` left open."""
    return str(RESULTS / "imaging" / statmap("{subject}", SCANS.select, model, contrast, stat))


def of_everyone(path):
    return {subject: Path(path.format(subject=subject)) for subject in SUBJECTS}


def contrast_maps(name, model, contrasts):
    """The maps of a model's contrasts. Those of t contrasts are offered to the group tests as `<name>/<contrast>`."""
    for key in (key for key, rows in contrasts.items() if "effect" in stats_of(rows)):
        MAPS[f"{name}/{key}"] = of_everyone(map_of(model, key, "effect"))
    return [map_of(model, key, stat) for key, rows in contrasts.items() for stat in stats_of(rows)]


def participant_inputs(glms, regions={}):
    """The inputs of a job that applies these models, and uses these regions, in one participant's runs."""
    texts, clusters = [text for glm in glms.values() for text in glm.expressions], [x.cluster for x in regions.values()]
    return {
        "runs": run_files,
        "trials": trial_tables(texts) if "trials" in DATA else [],
        "regions": list(map(literal, IMAGES.files_of(regions.values()))) if regions else [],
        "clusters": [RESULTS / f"imaging/group/{name}/significant.nii.gz" for name in clusters if name],
    }


def participant_settings(script, glms, smoothed=True, **values):
    scans = SCANS if smoothed else SCANS.model_copy(update={"smoothing": 0})
    return settings(script, scans=scans, glms=glms, recoded=RECODED, folder=RESULTS / "imaging", **values)


rule first_level:
    """Fit every model to one participant's runs."""
    input:
        **participant_inputs(IMAGES.glms),
    output:
        maps=[path for name, glm in IMAGES.glms.items() for path in contrast_maps(name, name, glm.contrasts)],
        designs=DESIGNS,
        **{name: f"{OF_SUBJECT}{name}.tsv" for name in SUMMARIES},
    params:
        settings=participant_settings("first_level", IMAGES.glms),
    log:
        RESULTS / "logs/first_level/{subject}.log",
    resources:
        **reading_scans(len(IMAGES.glms)),
    group:
        "first_level"
    conda:
        "../envs/imaging.yaml"
    script:
        "../scripts/first_level.py"


rule first_level_summary:
    """Gather the participants' tables."""
    input:
        maps=expand(rules.first_level.output.maps, subject=SUBJECTS),
        **{name: expand(f"{OF_SUBJECT}{name}.tsv", subject=SUBJECTS) for name in SUMMARIES},
    output:
        description=RESULTS / "imaging/dataset_description.json",
        **{name: RESULTS / f"imaging/{name}.tsv" for name in SUMMARIES},
    params:
        settings=settings("first_level_summary", left_out=FOUND.left_out),
    log:
        RESULTS / "logs/first_level_summary.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/first_level_summary.py"
