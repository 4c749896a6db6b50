# What goes to a journal: the tables, the methods text, and one page that states the findings.
from latentbold.paths import PACKAGE
from latentbold.stages.published.findings import WINNER, require_table
from latentbold.core.reruns.digests import digest

if CHECKING and FITS:
    counts = ", ".join(f"{count} for {purpose}" for purpose, count in FITS.items())
    print(f"Stan fits that this config takes, {sum(FITS.values())} in all: {counts}.", file=sys.stderr)


def printed(*names):
    """Tables' files, which join the figures as targets."""
    paths = [RESULTS / f"tables/{name}.{extension}" for name in names for extension in ("tsv", "md", "tex")]
    FIGURES.extend(paths)
    return paths


def config_part(*keys):
    return study.model_dump(mode="json", exclude_unset=True, include={"results", *keys})


def tables_made():
    """Every table that a rule of this study writes beside the targets."""
    targets = [Path(path) for path in BEHAVIOR + IMAGING if str(path).endswith(".tsv")]
    folders = {path.parent for path in targets}
    outputs = [output for rule in workflow.rules for output in rule.output if output.endswith(".tsv")]
    beside = ((output, folder / Path(output).name) for output in outputs for folder in folders)
    return targets + [path for output, path in beside if "{" not in path.name and output.match(str(path))]


# The rules of each stage's tables, with their names, what they are read from and the config that they describe.
JOURNAL = {
    "model_tables": (
        ["models", "convergence", "parameters"] * bool(study.models),
        # The winner's links exist only if it has converged.
        [RESULTS / "links/winner/trials.tsv", RESULTS / "comparison/ranking.tsv"]
        + expand(RESULTS / "fits/{model}/{table}.tsv", model=study.models, table=FIT_TABLES),
        ("models", "winner"),
    ),
    "mixed_tables": (
        expand("mixed_{kind}_{name}", kind=("tests", "effects"), name=study.mixed_models),
        expand(RESULTS / "mixed/{name}/{table}.tsv", name=study.mixed_models, table=MIXED_TABLES),
        ("mixed_models",),
    ),
    "cluster_tables": (
        expand("clusters_{name}", name=IMAGES.groups),
        expand(RESULTS / "imaging/group/{name}/{file}", name=IMAGES.groups, file=("clusters.tsv", "summary.tsv", "t.nii.gz")),
        ("imaging", "simulate"),
    ),
}
for _rule, (_tables, _sources, _keys) in JOURNAL.items():
    if _tables:

        rule:
            name:
                _rule
            input:
                _sources,
            output:
                printed(*_tables),
            params:
                settings=settings("write_tables", study=config_part(*_keys)),
            log:
                RESULTS / f"logs/tables/{_rule}.log",
            conda:
                "../envs/imaging.yaml"
            script:
                "../scripts/write_tables.py"


if study.published:
    _made = tables_made()
    for _label, _entry in study.published.values.items():
        with mistakes_in(f"published.values.{_label}"):
            require_table(_entry.table, _made, RESULTS)

    def compared_tables(wildcards):
        names = {entry.table for entry in study.published.values.values()}
        own = {name for name in names if name.startswith(WINNER)}
        names = names - own | {name.replace("winner", model_of("winner"), 1) for name in own}
        return [RESULTS / f"{name}.tsv" for name in sorted(names | ({"comparison/ranking", "links/winner/trials"} if own else set()))]

    rule compare_published:
        """Set this study's values beside a paper's."""
        input:
            compared_tables,
        output:
            printed("published"),
        params:
            settings=settings("compare_published", study=config_part("published")),
        # So that a wrong column or row shows as soon as its table exists.
        priority: 10
        log:
            RESULTS / "logs/tables/published.log",
        conda:
            "../envs/tables.yaml"
        script:
            "../scripts/compare_published.py"


PAGE_TEMPLATES = [PACKAGE / "report" / name for name in ("page.html", "page.css", "viewer.js")]
PAGE_TEMPLATES += sorted(WORKFLOW.glob("rules/captions/*.rst"))
# The methods name the program that preprocessed the scans.
_derivatives = None if study.simulate or IMAGES.preprocessing else IMAGES.derivatives
DESCRIPTIONS = [_derivatives / "dataset_description.json"] if isinstance(_derivatives, Path) else []


rule report:
    """Write the methods text, and gather every stage's findings, cautions, figures and tables."""
    input:
        BEHAVIOR + IMAGING + FIGURES,
        provenance=rules.provenance.output[0],
        makers=[literal(path) for path in DESCRIPTIONS if path.is_file()],
    output:
        page=RESULTS / "report.html",
        methods=RESULTS / "methods.md",
    params:
        settings=settings(
            "write_report",
            study=study.model_dump(mode="json", exclude_unset=True),
            templates=list(map(digest, PAGE_TEMPLATES)),
        ),
    log:
        RESULTS / "logs/report.log",
    conda:
        "../envs/imaging.yaml"
    script:
        "../scripts/write_report.py"
