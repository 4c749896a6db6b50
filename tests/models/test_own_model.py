import re

import numpy as np
import pytest
from modelling import bound_model_of, learning_trials, named, program, random_values

from latentbold.core.errors import InputError
from latentbold.models.checks.recovery import simulate_study
from latentbold.models.engine import evaluate
from latentbold.models.engine.program import check_syntax
from latentbold.models.spec.card import read_card
from latentbold.paths import WORKFLOW

DOCUMENTED = re.findall(r"```stan\n(.*?)```", (WORKFLOW / "docs/tutorial.md").read_text(), re.DOTALL)[1]


def saved(tmp_path, text):
    (tmp_path / "mine.stan").write_text(text)
    return str(tmp_path / "mine.stan")


def test_the_documented_model_equals_a_plain_implementation_and_simulates(tmp_path):
    file, rng = saved(tmp_path, DOCUMENTED), np.random.default_rng(0)
    table = learning_trials().drop(columns="outcome").assign(offer=lambda x: rng.integers(1, 11, len(x)))
    bound_model = bound_model_of(table, {"model": file, "by": {"envy": "agent"}}, {"options": [0, 1], "reset": "agent"})
    values = random_values(bound_model, rng) / 3
    expected, norms = [], {}
    for row in table.dropna().itertuples():
        p, norm = named(bound_model, values, row.subject), norms.get((row.subject, row.agent), 10)
        accept = p["tau"] * (row.offer - p[f"envy[{row.agent}]"] * max(norm - row.offer, 0))
        expected.append([row.choice * accept - np.logaddexp(0, accept), norm])
        norms[row.subject, row.agent] = norm + p["epsilon"] * (row.offer - norm)
    theta, answered = bound_model.parameters.theta(values[None]), bound_model.trials.answered
    log_lik, cells = evaluate.log_likelihood(program(file), bound_model, theta, np.arange(len(table)))
    found = [
        log_lik[0, cells.of_trial[answered]],
        evaluate.latents(program(file), bound_model, theta)["norm"][answered],
    ]
    np.testing.assert_allclose(np.transpose(found), expected, atol=1e-5)

    values[:, 0] = 0, 0, 0.5, 5  # without envy every offer is worth taking
    trials = simulate_study(program(file), bound_model, values, rng).trials
    assert trials.choice[answered & (trials.subject == 0)].mean() > 0.95


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("return offer - norm;", "return offer - nrom;", r"mine.stan', line 14"),
        ("vector next_norm", "vector next_nrom", "needs a function `vector next_norm"),
        ("tau: [0, 5]", "tau: [0, 5], guilt: [0, 1]", "the parameter 'guilt'"),
        ("latents: [norm,", "latents: [nrom,", "Did you mean 'norm'"),
        ("states: [norm]", "state: [norm]", "Did you mean 'states'"),
        ("vector envy)", "real envy)", "must take and return vectors"),
    ],
)
def test_mistakes_in_a_model_file_are_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        check_syntax(read_card(saved(tmp_path, DOCUMENTED.replace(old, new))))
