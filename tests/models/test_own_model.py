import re

import numpy as np
import pytest
from modelling import bound_model_of, learning_trials, named, program, random_values

from latentbold.core.errors import InputError
from latentbold.models.checks.recovery import simulate_study
from latentbold.models.engine import evaluate
from latentbold.models.engine.program import check_syntax, require_entrywise
from latentbold.models.spec.card import built_in, read_card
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


def extension(tmp_path, code, header="parameters: {rho: [0, 2]}"):
    return read_card(saved(tmp_path, f"// A. Author\n/*\nextends: rescorla_wagner\n{header}\n*/\n{code}"))


def test_a_function_that_changes_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"nothing calls the function `utilty`\. Did you mean `utility`"):
        extension(tmp_path, "vector utilty(vector value, vector rho) { return rho .* value; }")
    with pytest.raises(InputError, match="`rate` is only reported"):
        extension(tmp_path, "vector rate(vector rho) { return rho; }")


def test_an_extension_inherits_only_what_still_describes_it(tmp_path):
    update = "vector next_value(vector value, vector alpha, vector rho) { return rho .* value + STEP; }"
    card = extension(tmp_path, "vector half(vector x) { return x / 2; }" + update.replace("STEP", "half(alpha)"))
    assert (card.summary, card.latents) == ("", ["value", "pe", "outcome"])
    assert "rate" in extension(tmp_path, update.replace("STEP", "rate(alpha)")).latents
    assert "rate" in extension(tmp_path, "vector utility(vector value, vector rho) { return rho .* value; }").latents
    assert extension(tmp_path, "", "fixed: {tau: 1}").summary == read_card("rescorla_wagner").summary
    assert "rate" in read_card("dual_rate").latents


def static(tmp_path, body):
    helper = "real top(vector v) { return max(v); }" * ("top(" in body)
    code = f"vector utility(vector x, vector k) {{ int n = rows(x); vector[n] u = k .* x; {body} return u; }}"
    return read_card(saved(tmp_path, f"/* parameters: {{k: [0, 1]}} */ {helper} {code}"))


@pytest.mark.parametrize(
    "body",
    [
        "u -= mean(x);",
        "u = softmax(u);",
        "u /= max(abs(fmax(x, 1)));",
        "u /= top(2 * x);",
        "u = k[1] * x;",
        "u *= x[n];",
        "u *= x' * x;",
        "for (i in 2:n) u[i] = x[i - 1];",
    ],
)
def test_a_function_that_mixes_entries_is_refused(tmp_path, body):
    with pytest.raises(InputError, match="mixes the entries"):
        check_syntax(static(tmp_path, body))


@pytest.mark.parametrize(
    "body",
    [
        "u = log_sum_exp(u, rep_vector(0, max(1, num_elements(x))));",
        "for (i in 1 : size(x)) { u[i] = max({x[i], k[i]}) + top([x[i], 0]'); }",
        "for (i in 1:n) { vector[2] w = [x[i], k[i]]'; u[i] = softmax(w)[1] + w[2]; }",
    ],
)
def test_work_on_single_entries_is_accepted(tmp_path, body):
    check_syntax(static(tmp_path, body))
    for name in built_in():
        require_entrywise(read_card(name))
