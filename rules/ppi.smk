# gPPI. The seeds of one analysis share a job, and so one read of a participant's runs.
from latentbold.imaging.runs.names import seed_model

for _name, _ppi in IMAGES.ppi.items():
    _glms, _maps = {_ppi.glm: IMAGES.glms[_ppi.glm].model_copy(update={"contrasts": {}})}, []
    for _seed in _ppi.seeds:
        _maps += contrast_maps(f"{_name}/{_seed}", seed_model(_name, _seed), _ppi.contrasts)
    _designs = [f"{OF_SUBJECT}desc-{bids_label(seed_model(_name, seed))}_design.tsv" for seed in _ppi.seeds]
    _seeds = f"{OF_SUBJECT}desc-{bids_label(_name)}_seeds.tsv"
    IMAGING += [RESULTS / f"imaging/ppi/{_name}/seeds.tsv"]

    rule:
        name:
            f"ppi_{_name}"
        input:
            **participant_inputs(_glms, defined(_ppi.seeds)),
        output:
            maps=_maps,
            designs=_designs,
            seeds=_seeds,
        params:
            settings=participant_settings("fit_ppi", _glms, name=_name, ppi=_ppi, atlas=IMAGES.atlas),
        log:
            RESULTS / f"logs/ppi/{_name}/{{subject}}.log",
        resources:
            **reading_scans(len(_ppi.seeds)),
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/fit_ppi.py"

    rule:
        name:
            f"summarise_ppi_{_name}"
        input:
            maps=expand(_maps, subject=SUBJECTS),
            seeds=expand(_seeds, subject=SUBJECTS),
        output:
            seeds=RESULTS / f"imaging/ppi/{_name}/seeds.tsv",
        params:
            settings=settings("ppi_summary"),
        log:
            RESULTS / f"logs/ppi_summary/{_name}.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        script:
            "../scripts/ppi_summary.py"
