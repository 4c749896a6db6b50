# Trials that come from the events files of imaging.bids.
from latentbold.imaging.runs.bids import events_files, read_event_cells

with plain_errors():
    if not (study.imaging and study.imaging.bids):
        raise InputError("data.trials: `events` means the events files of imaging.bids, which is missing.")
    EVENTS = [file.path for file in events_files(study.imaging)]
    SOURCES["trials"] = RESULTS / "data/events.tsv"
    if CHECKING:
        # Checked as they are, so that a mistake is reported in the user's own file.
        stand_ins["trials"] = read_event_cells(study.imaging)


rule gather_events:
    """Stack the events files into one table."""
    input:
        [literal(path) for path in EVENTS],
    output:
        SOURCES["trials"],
    params:
        settings=settings("gather_events", scans={"bids": study.imaging.bids, "select": study.imaging.select}),
    log:
        RESULTS / "logs/gather_events.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/gather_events.py"
