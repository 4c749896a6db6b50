# Raw scans to a derivative in fMRIPrep's layout, which the later stages read as they would fMRIPrep's.
from latentbold.stages.scans.config import Scans
from latentbold.imaging.preprocessing import inputs as raw_scans
from latentbold.simulate.bold_events import simulated_runs
from latentbold.core.tables.ids import id_key

PREPROCESSING, PREPROCESSED = IMAGES.preprocessing, IMAGES.derivatives

with plain_errors():
    if BOLD:
        RAW = simulated_runs(study.simulate.subjects, study.data.exclude)
    else:
        RAW = raw_scans.find_raw_runs(IMAGES, study.data.exclude)
    T1S = {x: raw_scans.find_t1(runs) for x, runs in RAW.runs.items() if runs and PREPROCESSING.use_t1}
    if CHECKING:
        raw_scans.check_settings(IMAGES, PREPROCESSING, [*RAW.runs, *study.data.exclude])
        raw_scans.check_scans(RAW, T1S, PREPROCESSING, IMAGES.dummy_volumes)

IMAGING += [PREPROCESSED / "runs.tsv"]


def raw_files(wildcards):
    """Not the events, whose edits are no reason to preprocess again."""
    files = [path for run in RAW.runs[wildcards.subject] for path in (run.bold, *run.sidecars)]
    return [IMAGES.bids] if BOLD else [literal(path) for path in (*files, T1S.get(wildcards.subject)) if path]


def preprocess_settings(wildcards):
    """Only what this participant's images depend on, since the job is long."""
    select = {key: values for key, values in (IMAGES.select | RAW.select).items() if key not in ("sub", "subject")}
    accept = [label for label in PREPROCESSING.accept if id_key(label) == id_key(wildcards.subject)]
    excluded = [name for name in IMAGES.exclude_runs if id_key(name.partition("_")[0]) == id_key(wildcards.subject)]
    scans = Scans(bids=IMAGES.bids, select=select, exclude_runs=excluded, dummy_volumes=IMAGES.dummy_volumes)
    return settings(
        "preprocess",
        scans=raw_scans.as_raw(scans),
        preprocessing=PREPROCESSING.model_copy(update={"accept": accept}),
        failed_page=RESULTS / f"logs/preprocess/{wildcards.subject}_failed.html",
    )


rule preprocess:
    """Align one participant's scans, check the result, and resample each run once per space."""
    input:
        scans=raw_files,
    output:
        folder=directory(PREPROCESSED / "sub-{subject}"),
        page=PREPROCESSED / "sub-{subject}.html",
        runs=PREPROCESSED / "quality/sub-{subject}_runs.tsv",
        registration=PREPROCESSED / "quality/sub-{subject}_registration.tsv",
    params:
        settings=preprocess_settings,
    log:
        RESULTS / "logs/preprocess/{subject}.log",
    resources:
        **needs(lambda w: 2000 + 4 * megabytes(raw_files(w), w.subject, max), lambda w: 300 + 2 * megabytes(raw_files(w), w.subject)),
    conda:
        "../envs/imaging.yaml"
    script:
        "../scripts/preprocess.py"


rule preprocessing_summary:
    """Gather everyone's checks."""
    input:
        runs=expand(rules.preprocess.output.runs, subject=RAW.runs),
        registration=expand(rules.preprocess.output.registration, subject=RAW.runs),
    output:
        description=PREPROCESSED / "dataset_description.json",
        runs=PREPROCESSED / "runs.tsv",
        registration=PREPROCESSED / "registration.tsv",
        left_out=PREPROCESSED / "left_out.tsv",
    params:
        settings=settings("preprocessing_summary", left_out=RAW.left_out),
    log:
        RESULTS / "logs/preprocessing_summary.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/preprocessing_summary.py"
