# Users' tables, checked before any job starts and then written once in our own form.
from latentbold.links import models_named
from latentbold.tables.prepare import prepare
from latentbold.tables.sources import local_path

with plain_errors():
    given = {"trials": study.data.trials, "participants": study.data.participants}
    given |= {f"tables/{name}": table.file for name, table in study.data.tables.items()}
    SOURCES = {name: local_path(source) for name, source in given.items() if source}
    # The prepared tables, for every stage's checks; None where there is nothing to check.
    TABLES = prepare(study.data, SOURCES) if SOURCES and CHECKING else None

DATA = sorted({*SOURCES, "participants"}) if SOURCES else []
BEHAVIOR += [RESULTS / f"data/{name}.tsv" for name in DATA]


def trial_tables(texts=()):
    """The trials, and the models' columns that these expressions use: the paths for `read_linked`."""
    links = [RESULTS / f"links/{model}/trials.tsv" for model in models_named(texts, study.models)]
    return [RESULTS / "data/trials.tsv", *links]


def participant_tables(texts=()):
    """The participants, and the models' columns that these expressions use: the paths for `read_linked`."""
    links = [RESULTS / f"links/{model}/participants.tsv" for model in models_named(texts, study.models)]
    return [RESULTS / "data/participants.tsv", *links]


rule prepare_data:
    """Read, check and join the study's tables."""
    input:
        list(SOURCES.values()),
    output:
        tables=[RESULTS / f"data/{name}.tsv" for name in DATA],
        sidecars=[RESULTS / f"data/{name}.json" for name in DATA],
        unmatched=RESULTS / "data/unmatched.tsv",
    params:
        settings=settings("prepare_data", data=study.data, sources=list(SOURCES), tables=DATA),
    log:
        RESULTS / "logs/prepare_data.log",
    script:
        "../scripts/prepare_data.py"
