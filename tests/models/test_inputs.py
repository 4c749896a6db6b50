from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from modelling import M5, PUNISHMENT, learning_trials, punishment_trials

from latentbold.models.spec.bound_model import Candidate, bind
from latentbold.models.spec.inputs import used_columns
from latentbold.models.spec.schedule import chances

AMOUNTS = {"options": [0, 2, 4, "Most"], "endowment": "purse", "impact": 2}
SCHEDULED = {"options": [0, 1], "reset": ["Agent"], "schedule": {"probabilities": ["p0", "p1"]}}
CASES = {
    "static": (punishment_trials, M5, PUNISHMENT, []),
    "amounts": (punishment_trials, M5 | {"groups": "AGE"}, AMOUNTS, ["age"]),
    "learner": (learning_trials, {"model": "dual_rate", "by": {"tau": "agent"}}, SCHEDULED, []),
    "no choices": (learning_trials, "hybrid", {"response": "scr", "cue": "agent"}, []),
}


@pytest.mark.parametrize(("make", "model", "task", "traits"), CASES.values(), ids=CASES)
def test_the_used_columns_bind_as_the_whole_tables_do(make, model, task, traits):
    rng, trials = np.random.default_rng(0), make(participants=4)
    trials = trials.assign(row=trials.index + 2, most=6.0, p0=0.3, p1=0.7, rt=1.0, scr=rng.random(len(trials)))
    people = pd.DataFrame({"subject": trials["subject"].unique(), "age": ["old", "young"] * 2, "empathy": range(4)})
    trials["purse"] = rng.integers(6, 9, len(trials))
    candidate = Candidate(name="m", model=model, task=task)

    used = used_columns(candidate, trials, people)
    whole, cut = bind(candidate, trials, people), bind(candidate, trials[used.trials], people[used.participants])

    assert used.participants == ["subject", *traits]
    assert "rt" not in used.trials and "row" in used.trials
    assert ("scr" in used.trials) == ("response" in task)
    for field in fields(whole.trials):
        np.testing.assert_array_equal(getattr(cut.trials, field.name), getattr(whole.trials, field.name))
    np.testing.assert_equal(vars(cut.parameters), vars(whole.parameters))
    np.testing.assert_equal(chances(cut, rng), chances(whole, rng))
    assert (cut.options, cut.outcomes, cut.response_scale) == (whole.options, whole.outcomes, whole.response_scale)
