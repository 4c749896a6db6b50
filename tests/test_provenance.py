import hashlib
import json

import numpy as np
import pandas as pd

STUDY = {"seed": 7, "data": {"trials": "trials.csv"}, "mixed_models": {"rt": "rt ~ load + (1 | subject)"}}


def write_trials(path, seed):
    rng = np.random.default_rng(seed)
    pd.DataFrame({"subject": np.repeat(range(8), 10), "load": rng.random(80), "rt": rng.random(80)}).to_csv(path)
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_provenance_names_what_made_the_results_and_follows_a_change(tmp_path, workflow):
    def stored(config):
        workflow(tmp_path, config, "results/provenance.json")
        return json.loads((tmp_path / "results/provenance.json").read_text())

    digest = write_trials(tmp_path / "trials.csv", 0)
    found = stored(STUDY)
    assert (found["format_version"], found["seed"], found["inputs"]) == (1, 7, {"trials.csv": digest})
    assert found["versions"]["numpy"] == np.__version__ and "cmdstan" not in found["versions"]
    assert found["config"]["sampler"]["chains"] and not found["unrecorded"]

    digest = write_trials(tmp_path / "trials.csv", 1)
    found = stored(STUDY | {"mixed_models": {"renamed": STUDY["mixed_models"]["rt"]}})
    assert found["inputs"] == {"trials.csv": digest}
    assert [job["job"] for job in found["jobs"]] == [
        "fit_mixed_model renamed",
        "prepare_data",
        "select_mixed_columns renamed",
    ]
