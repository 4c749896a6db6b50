# Users' tables, checked before any job starts and then written once in our own form.
from latentbold.core.links import models_named, require_linked
from latentbold.stages.models.checks import require_readable
from latentbold.simulate.behavior import placeholder_tables
from latentbold.core.tables.files import files_of
from latentbold.core.preparation.prepare import prepare
from latentbold.core.preparation.sources import local_path

with plain_errors():
    given = {"trials": study.data.trials, "participants": study.data.participants}
    given |= {f"tables/{name}": table.file for name, table in study.data.tables.items()}
    SOURCES = {name: local_path(source) for name, source in given.items() if source}
    stand_ins = placeholder_tables(study.simulate) if study.simulate else {}
    SOURCES |= {name: RESULTS / f"simulated/{name}.tsv" for name in stand_ins}
    for _cells in stand_ins.values():
        _cells.attrs["partial"] = True  # their choices are not yet made

if study.data.trials == Path("events"):

    include: "events.smk"


with plain_errors():
    # Every file that is read: a source can be a folder or a pattern.
    TABLE_FILES = [path for source in SOURCES.values() for path in files_of(source)]
    # The tables that an earlier job writes: simulated ones, or the stacked events files.
    MADE_HERE = [name for name in SOURCES if name in stand_ins or (name, given.get(name)) == ("trials", Path("events"))]
    require_outside(study.results, set(TABLE_FILES) - {SOURCES[name] for name in MADE_HERE})
    # The prepared tables, for every stage's checks; None where there is nothing to check.
    TABLES = prepare(study.data, SOURCES | stand_ins, study.task) if SOURCES and CHECKING else None
    if TABLES and not study.simulate:
        require_readable(TABLES, study)

# A cluster job skips the checks, but must size its threads and batches as the main process did.
if CHECKING:
    TRIALS = len(TABLES.trials) if TABLES and TABLES.trials is not None else 0
else:
    # By its lines, since a job that does not need this file may start while it is being written.
    TRIALS = sum(len(path.read_bytes().splitlines()[1:]) for path in RESULTS.glob("data/trials.tsv"))

if TRIALS and CHECKING:
    _source = "Simulated" if study.simulate else "Read"
    print(f"{_source}: {TRIALS} trials of {TABLES.trials['subject'].nunique()} participants.", file=sys.stderr)

DATA = sorted({*SOURCES, "participants"}) if SOURCES else []
BEHAVIOR += [RESULTS / f"data/{name}.tsv" for name in DATA]


# The columns that the models will offer.
LINKED = []


def links(table, texts):
    with plain_errors():
        require_linked(texts if CHECKING else (), study.models, LINKED)
    return [RESULTS / f"links/{model}/{table}.tsv" for model in models_named(texts, study.models)]


def trial_tables(texts=()):
    """The trials, and the models' columns that these expressions use: the paths for `read_linked`."""
    return [RESULTS / "data/trials.tsv", *links("trials", texts)]


def participant_tables(texts=()):
    """The participants, and the models' columns that these expressions use: the paths for `read_linked`."""
    return [RESULTS / "data/participants.tsv", *links("participants", texts)]


def row_tables(table, texts=()):
    """The paths for `read_linked` of an entry of `data.tables`, or with None of the trials."""
    return [RESULTS / f"data/tables/{table}.tsv"] if table else trial_tables(texts)


def table_to_check(table):
    """That table for the checks, or None if only a job will make it."""
    if table and table not in study.data.tables:
        raise unknown("entry of data.tables", table, study.data.tables)
    if not (table or study.data.trials or study.simulate or study.imaging):
        raise InputError("this needs trials. Name their file under data.trials.")
    return TABLES.named().get(f"tables/{table}" if table else "trials") if TABLES else None


rule prepare_data:
    """Read, check and join the study's tables."""
    input:
        [literal(path) for path in TABLE_FILES],
    output:
        tables=[RESULTS / f"data/{name}.tsv" for name in DATA],
        sidecars=[RESULTS / f"data/{name}.json" for name in DATA],
        unmatched=RESULTS / "data/unmatched.tsv",
    params:
        settings=settings(
            "prepare_data",
            data=study.data,
            task=study.task.model_dump(include={"options", "offered", "reset"}),
            sources=SOURCES,
            made_here=MADE_HERE,
            tables=DATA,
        ),
    log:
        RESULTS / "logs/prepare_data.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/prepare_data.py"
