import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from latentbold.core.errors import InputError
from latentbold.core.expressions import evaluate, names, select

NAN = np.nan
TABLE = pd.DataFrame(
    {
        "a": [1, 2, NAN],
        "Reaction time": [4.0, 9.0, 16.0],
        "kind": pd.Categorical(["go", "stop", None]),
        "winner.eta[no one]": [1.0, 1.0, 3.0],
    }
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-A + 2 ** 2 * sqrt(`reaction time`)", [7, 10, NAN]),
        ("winner.eta[no one] / 2", [0.5, 0.5, 1.5]),
        ("a == 1", [1, 0, NAN]),
        ("kind != 'GO'", [0, 1, NAN]),
        ("kind in ['go', 'stop'] and not 1 < a <= 2", [1, 0, NAN]),
        ("contains(kind, 'TO')", [0, 1, NAN]),
        ("a > 1 or missing(a)", [0, 1, 1]),
        ("where(a > 1, max(a, 5), 1e-1)", [0.1, 5, NAN]),
    ],
)
def test_values(text, expected):
    np.testing.assert_allclose(evaluate(text, TABLE), expected)


def test_a_blank_is_never_selected_and_names_are_found():
    assert select("a != 1", TABLE).tolist() == [False, True, False]
    assert names("abs(winner.eta[no one] - a) > 1e3 and kind == 'b'") == ["winner.eta[no one]", "a", "kind"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kinds == 'go'", "Did you mean 'kind'"),
        ("kind == 'stp'", "Did you mean 'stop'"),
        ("a = 1", "Compare with =="),
        ("a / 0", "infinite"),
        ("kind + 1", "not a plain number"),
        ("open('x')", "unknown function 'open'"),
        ("[a for a in kind]", "Cannot read|may hold only"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(InputError, match=message):
        evaluate(text, TABLE)


@given(st.integers(-9, 9), st.integers(1, 9), st.integers(-9, 9))
def test_precedence_is_that_of_arithmetic(x, y, z):
    table = pd.DataFrame({"x": [x], "y": [y], "z": [z]})
    assert evaluate("x - z / y * (x + 1) ** 2", table)[0] == pytest.approx(x - z / y * (x + 1) ** 2)


def test_a_long_expression_works_or_names_its_limit():
    assert evaluate("+".join(["a"] * 500), TABLE)[1] == 1000
    for text, limit in [(" + ".join(["a"] * 500), "1000 characters"), ("-" * 500 + "a", "100 deep")]:
        with pytest.raises(InputError, match=limit):
            evaluate(text, TABLE)
