import pytest

from latentbold.config.reference import reference_page, schema
from latentbold.config.study import load_study, parse_study
from latentbold.core.errors import InputError
from latentbold.paths import WORKFLOW


@pytest.mark.parametrize("path", sorted((WORKFLOW / "config").glob("*.yaml")), ids=lambda path: path.name)
def test_shipped_configs_survive_the_trip_to_a_job(path):
    study = load_study([path])
    assert parse_study(study.model_dump(mode="json", exclude_unset=True)) == study


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sampler": {"chians": 3}}, "sampler: unknown key 'chians'. Did you mean 'chains'"),
        ({"sampler": {"draws": "many"}}, "sampler.draws: .* not 'many'"),
        ({"priors": "feng"}, "feng2023.* not 'feng'"),
        ({"models": {"M5": "vicarious"}, "winner": "M6"}, "Did you mean 'M5'"),
        ({"models": {"../x": "vicarious"}}, "names a file"),
        ({"models": {"M": {"model": "vicarious", "bounds": {"eta": [3, 1]}}}}, "models.M.bounds.eta: the lower end"),
        ({"data": {"trials": {"url": "https://example.org/t.csv"}}}, "data.trials.sha256: this key is required"),
    ],
)
def test_mistakes_are_quoted(given, message):
    with pytest.raises(InputError, match=message):
        parse_study(given)


def test_yaml_keeps_ids_and_levels_as_typed(tmp_path):
    (tmp_path / "c.yaml").write_text("\ufeffdata:\r\n  exclude: [010, 7]\r\n  levels: {hit: {0: no, 1: yes}}\r\n")
    data = load_study([tmp_path / "c.yaml"]).data
    assert (data.exclude, data.levels) == (["010", "7"], {"hit": {"0": "no", "1": "yes"}})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_is_the_same_study(tmp_path, encoding):
    demo = WORKFLOW / "config/config.yaml"
    (tmp_path / "c.yaml").write_text(demo.read_text(), encoding=encoding, newline="\r\n")
    assert load_study([tmp_path / "c.yaml"]) == load_study([demo])


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"seed: 1\ntask: {schedule: {probabilities: [0,75, 0,25]}}", "line 2, has '0,75': if this is a decimal comma"),
        (b"sampler: {adapt_delta: 0,9}", "decimal comma"),
        (b"sampler:\n\tchains: 2", "line 2.*not tabs"),
        ("seed:\xa01\nresults: out".encode(), "no-break space"),
        ("priors: “default”".encode(), "quotation mark"),
        (b'data: {trials: "C:\\data\\trials.csv"}', "write a path with /"),
        ("# für\nseed: 1".encode("cp1252"), "Save it as UTF-8"),
        (b"", "holds no"),
    ],
)
def test_a_slip_in_saving_is_named(tmp_path, saved, cause):
    (tmp_path / "c.yaml").write_bytes(saved)
    with pytest.raises(InputError, match=cause):
        load_study([tmp_path / "c.yaml"])


def test_a_heading_whose_entries_are_commented_out_is_empty(tmp_path):
    (tmp_path / "c.yaml").write_text("data:\n  levels:\n    # cond: [a, b]\nmodels:\n")
    assert load_study([tmp_path / "c.yaml"]).model_dump() == parse_study({}).model_dump()


def test_a_repeated_key_is_refused(tmp_path):
    (tmp_path / "c.yaml").write_text("seed: 1\nseed: 2\n")
    with pytest.raises(InputError, match="'seed' is given twice"):
        load_study([tmp_path / "c.yaml"])


def test_overrides_replace_single_keys():
    study = load_study([WORKFLOW / "config/feng2023.yaml"], {"sampler": {"draws": "500"}, "recovery": "null"})
    assert (study.sampler.chains, study.sampler.draws, study.recovery) == (3, 500, None)


def test_the_reference_page_and_schema_are_current():
    remedy = "run: ./run python -m latentbold.config.reference"
    assert (WORKFLOW / "docs/config.md").read_text() == reference_page(), remedy
    assert (WORKFLOW / "config/schema.json").read_text() == schema(), remedy
