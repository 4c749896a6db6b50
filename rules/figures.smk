# Every figure, drawn from stored results. A stage's figures share a job, since starting one costs more than a figure.
from functools import partial

from latentbold.stages.scans.config import is_pattern
from latentbold.render.style import require_font
from latentbold.workflow.unused_names import unused_names

CAPTIONS = workflow.current_basedir.join("captions")
PICTURE_DPI = 120
# By stage: what to draw, and the files that it gives.
DRAWINGS, FIGURES = {}, []


def draw(stage, kind, name=None, *, tables={}, files={}, main=None, picture=None, simulated=False, arguments={}):
    """Add a figure of a kind in `figures/registry.py`, whose function takes `tables`, `files` and `arguments` by name.

    `tables` are read and `files` are not; either may nest, and a function stands for a path that the winner decides.
    `snakemake --report` shows the figure and its `main` table. A `picture` is one PNG outside `figures/`.
    """
    name = f"{kind}_{name}" if name else kind
    outputs = [picture] if picture else [RESULTS / f"figures/{name}.{x}" for x in ("png", "pdf", "tsv")]
    figure = {"kind": kind, "name": name, "tables": tables, "files": files, "arguments": arguments, "main": main}
    figure |= {"outputs": outputs, "dpi": picture and PICTURE_DPI, "simulated": simulated or bool(study.simulate)}
    DRAWINGS.setdefault(stage, []).append(figure)
    FIGURES.extend([] if picture else outputs)


def within(folder, *names, **renamed):
    return {key: RESULTS / folder / f"{name}.tsv" for key, name in (dict(zip(names, names)) | renamed).items()}


def of_fit(model, table):
    return lambda: RESULTS / f"fits/{model_of(model)}/{table}.tsv"


def design_of_subject(subject, model):
    return f"{OF_SUBJECT}desc-{bids_label(model)}_design.tsv".format(subject=subject)


def unit_of(maps):
    """The axis label for the means of a group test's maps."""
    source = None if is_pattern(maps[0]) else maps[0].split("/")[0]
    unit = f"Contrast ({effect_unit()})" if source in IMAGES.glms else "Value (the maps' units)"
    unit = "Decoding score" if source in IMAGES.decoding else "Change in coupling (β)" if source in IMAGES.ppi else unit
    return f"{unit}, difference" if len(maps) > 1 else unit


for _name in study.mixed_models:
    _tables = within(f"mixed/{_name}", "means", "subjects", "estimates", "slopes", "fit")
    draw("Behaviour", "mixed", _name, tables=_tables, main="estimates")

if study.models:
    draw("Models", "ranking", tables=within("comparison", "ranking"), main="ranking")
    draw("Models", "parameters", tables={x: of_fit("winner", x) for x in ("subjects", "group")}, main="group")
    draw("Validation", "validation", tables=within("validation", "summary", "points"), main="summary")
if RECOVERY:
    draw("Checks", "recovery", tables=within("recovery", *RECOVERY_TABLES), main="parameters")
if RECOVERY and RECOVERY.pooling:
    draw("Checks", "pooling", tables=within("recovery", "pooling"))
if CONFUSION:
    draw("Checks", "confusion", tables=within("recovery", "confusion"))
if SENSITIVITY:
    draw("Checks", "sensitivity", tables=within("sensitivity", "group"))
    draw("Checks", "prior_predictive", tables=within("sensitivity", predictions="prior_predictions"))
if PLAN:
    draw("Planning", "planning", tables=within("planning", "power", "recovery"), main="power", simulated=True)
if study.accuracy:
    _shown = {name: of_fit(grid.show, "subjects") for name, grid in study.accuracy.items() if grid.show}
    draw("Learning", "accuracy", tables={"grids": within("accuracy/grids", *study.accuracy), "shown": _shown})
    draw("Learning", "learning_curves", tables=within("accuracy", "curves"))

if TRAITS.correlations:
    draw("Traits", "correlations", tables=within("traits", "correlations", "values"), main="correlations")
for _name in TRAITS.mediations:
    draw("Traits", "mediation", _name, tables=within("traits/mediation", mediation=_name), main="mediation")

if IMAGES.preprocessing:
    draw("Preprocessing", "preprocessing", tables={x: PREPROCESSED / f"{x}.tsv" for x in ("registration", "runs")})
for _subject in SUBJECTS if IMAGES.glms else ():
    _stem, _designs = OF_SUBJECT.format(subject=_subject), {x: design_of_subject(_subject, x) for x in IMAGES.glms}
    _own = {"tables": {"designs": _designs, "regressors": f"{_stem}regressors.tsv"}, "arguments": {"subject": _subject}}
    draw("First level", "design", picture=f"{_stem}design.png", **_own)
    if _subject == SUBJECTS[0]:
        draw("First level", "design", **_own)
        draw("First level", "quality", tables=within("imaging", "runs", "regressors"))
for _name, _decoding in IMAGES.decoding.items():
    _tables = within(f"imaging/decoding/{_name}", "scores", "tests")
    draw("Brain", "decoding", _name, tables=_tables, arguments={"score": _decoding.scored_by}, main="tests")
for _name, _ppi in IMAGES.ppi.items():
    _designs = {seed: {x: design_of_subject(x, seed_model(_name, seed)) for x in SUBJECTS} for seed in _ppi.seeds}
    draw("Brain", "ppi", _name, files={"designs": _designs})
for _name, _test in IMAGES.groups.items():
    _folder, _about = f"imaging/group/{_name}", {"name": _name, "unit": unit_of(_test.maps)}
    _tables = within(_folder, "summary", "clusters", "cluster_means")
    _maps = {x: RESULTS / _folder / f"{x}.nii.gz" for x in ("t", "significant")}
    draw("Brain", "group", _name, tables=_tables, files=_maps, arguments=_about, main="clusters")
    if IMAGES.regions:
        _tables = within(_folder, "summary", means="region_means", tests="regions")
        draw("Brain", "regions", _name, tables=_tables, arguments=_about, main="tests")
for _name in study.time_courses_as_run:
    _tables = within(f"time_courses/{_name}", "verdict", "course", "windows", "trials")
    draw("Time courses", "time_course", _name, tables=_tables, main="verdict")

if CHECKING:
    with plain_errors():
        require_font(study.figures.font)
if CHECKING and (study.figures.labels or study.figures.colors):
    _names = [*LINKED, *(x["name"] for own in DRAWINGS.values() for x in own), *(f"effect_{x}" for x in IMAGES.groups)]
    for _note in unused_names(study, TABLES.named().values() if TABLES else (), _names):
        print(f"Note: {_note}", file=sys.stderr)


def resolved(paths):
    if isinstance(paths, dict):
        return {key: resolved(path) for key, path in paths.items()}
    return paths() if callable(paths) else paths


def leaves(paths):
    return [leaf for path in paths.values() for leaf in leaves(path)] if isinstance(paths, dict) else [paths]


def reported(path, stage, figure, item):
    caption = CAPTIONS.join(f"{figure['kind'] if item == 'figure' else 'table'}.rst")
    return report(path, caption=caption, category=stage, labels={"name": figure["name"], "item": item})


def drawing_inputs(stage, wildcards):
    paths = {}
    for figure in DRAWINGS[stage]:
        tables = resolved(figure["tables"])
        for path in leaves(tables) + leaves(figure["files"]):
            paths.setdefault(path, path)
        if main := tables.get(figure["main"]):
            paths[main] = reported(main, stage, figure, "table")
    return list(paths.values())


def drawing_outputs(stage):
    for figure in DRAWINGS[stage]:
        png, *others = figure["outputs"]
        yield from [reported(png, stage, figure, "figure"), *others] if others else [png]


def drawing_settings(stage, wildcards):
    figures = [figure | {"tables": resolved(figure["tables"])} for figure in DRAWINGS[stage]]
    factors = [list(x.values()) for table in (study.data, *study.data.tables.values()) for x in table.levels.values()]
    return settings("draw", figures=figures, style=study.figures, factors=factors)


for _stage in DRAWINGS:
    _name = _stage.lower().replace(" ", "_")

    rule:
        name:
            f"draw_{_name}"
        input:
            partial(drawing_inputs, _stage),
        output:
            list(drawing_outputs(_stage)),
        params:
            settings=partial(drawing_settings, _stage),
        log:
            RESULTS / f"logs/figures/{_name}.log",
        resources:
            **needs(mb=1000, seconds=60 + TRIALS * 1e-3),
        group:
            "figures"
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/draw.py"
