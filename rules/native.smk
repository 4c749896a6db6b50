# Decoding in each participant's own space, and the way from there to the standard one.
from latentbold.core.errors import InputError
from latentbold.imaging.preprocessing.native import native_files, native_scans

with plain_errors():
    if BOLD and not BOLD.raw:
        raise InputError("Decoding with `native: true` needs raw scans: add `raw: {}` to simulate.bold.")
    NATIVE_SCANS = native_scans(SCANS)
    # Our own derivative is one folder per participant, which `run_files` already names.
    NATIVE_FILES = {} if IMAGES.preprocessing else native_files(SCANS, FOUND)


def native_run_files(wildcards):
    return run_files(wildcards) + list(map(literal, NATIVE_FILES.get(wildcards.subject, [])))


def native_maps(name, levels):
    """An analysis's score maps before they are normalised, with `{subject}` left open."""
    return [str(RESULTS / "imaging" / statmap("{subject}", NATIVE_SCANS.select, name, x, "score")) for x in levels]


for _name, _decoding in IMAGES.decoding.items():
    if IMAGES.is_native(_name) and _decoding.searchlight:

        rule:
            name:
                f"normalize_{_name}"
            input:
                maps=native_maps(_name, _decoding.parts),
                runs=native_run_files,
            output:
                maps=[map_of(_name, level, "score") for level in _decoding.parts],
            params:
                settings=settings("normalize_maps", scans=SCANS.model_copy(update={"smoothing": 0})),
            log:
                RESULTS / f"logs/normalize/{_name}/{{subject}}.log",
            resources:
                **needs(mb=1500, seconds=30),
            conda:
                "../envs/imaging.yaml"
            script:
                "../scripts/normalize_maps.py"
