"""Every kind of figure, on results that strain its layout."""

import re
from importlib import import_module
from inspect import getmembers, isfunction, signature
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from figure_tables import FIGURES, ODD, Results, crossed, few_with_odd_names, many_with_long_names, write_maps
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from matplotlib.image import imread
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.core.results import read_result, write_result
from latentbold.mixed.analysis import analyse
from latentbold.mixed.formula import parse_formula
from latentbold.mixed.model_data import build_model_data
from latentbold.paths import PACKAGE
from latentbold.render.drawing import read_tables
from latentbold.render.settings import OKABE_ITO, Figures
from latentbold.render.sheet import drawn
from latentbold.render.style import Style, require_font
from latentbold.stages.mixed.plan import DRAWN
from latentbold.stages.mixed.results import MODEL_TABLES
from latentbold.workflow.unused_names import unused_names

pytestmark = pytest.mark.filterwarnings("error")
TIGHTEST = Figures(single_column=70, double_column=152, font_size=9)


def text_boxes(sheet, monkeypatch):
    """The texts that drawing really puts on the page, each with its box in points."""
    boxes, draw = [], Text.draw

    def noting(text, renderer):
        if text.get_visible() and text.get_text().strip():
            boxes.append((text.get_text(), Text.get_window_extent(text, renderer).padded(-0.1)))
        draw(text, renderer)

    monkeypatch.setattr(Text, "draw", noting)
    sheet.figure.draw_without_rendering()
    return boxes


@pytest.mark.parametrize("kind", FIGURES)
@pytest.mark.parametrize(
    ("results", "settings"),
    [(few_with_odd_names, Figures()), (many_with_long_names, Figures()), (many_with_long_names, TIGHTEST)],
    ids=["few", "many", "tight"],
)
def test_no_text_is_clipped_or_overlaps(kind, results, settings, tmp_path, monkeypatch):
    with drawn(FIGURES[kind], Style(settings), True, **getattr(results(tmp_path), kind)()) as sheet:
        boxes, page = text_boxes(sheet, monkeypatch), sheet.figure.bbox
    assert any("Simulated" in text for text, _ in boxes)
    assert not [text for text, box in boxes if not (page.contains(*box.min) and page.contains(*box.max))]
    assert not [(a[0], b[0]) for a, b in combinations(boxes, 2) if a[1].overlaps(b[1])]
    assert not [(a.letter, b.letter) for a, b in combinations(sheet.panels, 2) if a.bbox.overlaps(b.bbox)]
    assert min(min(panel.bbox.size) for panel in sheet.panels) > 2.5 * settings.font_size
    for axis in (axis for panel in sheet.panels if panel.axison for axis in (panel.xaxis, panel.yaxis)):
        ticks, (low, high) = axis.get_ticklocs(), sorted(axis.get_view_interval())
        assert isinstance(axis.get_major_locator(), FixedLocator) or ((low <= ticks) & (ticks <= high)).sum() > 1
    assert round(page.width / 72 * 25.4, 6) in (settings.single_column, settings.double_column)
    assert set(sheet.source()["panel"]) == {
        panel.letter for panel in sheet.panels if kind != "group" or len(sheet.rows) > 1
    }


def test_every_figure_has_a_caption():
    modules = [import_module(f"latentbold.stages.{x.parent.name}.figures") for x in PACKAGE.glob("stages/*/figures.py")]
    public = {name: x for module in modules for name, x in getmembers(module, isfunction) if not name.startswith("_")}
    drawing = {name for name, function in public.items() if signature(function).return_annotation is None}
    assert {name for name in drawing if "sheet" in signature(public[name]).parameters} == set(FIGURES)


@pytest.mark.parametrize("kind", ["group", "regions"])
def test_two_groups_are_drawn_as_such_whatever_their_names(kind, tmp_path):
    groups = ["old minus ill", "young"]
    tables = getattr(Results(tmp_path, 8, ODD, ODD, groups, ODD, [(-40, 20, 0, 8)]), kind)()
    with drawn(FIGURES[kind], Style(Figures()), False, **tables) as sheet:
        assert [" ".join(text.get_text().split()) for text in sheet.panels[-1].get_xticklabels()] == groups
    # The same label and values, but of a covariate.
    tables["summary"] = tables["summary"].drop(columns=["first_group", "second_group"])
    with drawn(FIGURES[kind], Style(Figures()), False, **tables) as sheet:
        assert "young" in sheet.panels[-1].get_xlabel()


@pytest.mark.parametrize("formula", ["y ~ 1 + (1 | subject)", "y ~ x + (1 | item)", "hit ~ x * kind + (1 | subject)"])
def test_a_mixed_model_is_drawn_from_its_files_whatever_its_predictors(formula, tmp_path):
    rng = np.random.default_rng(0)
    trials = crossed(subject=range(6), item=range(10), kind=["01", "a"]).astype({"kind": "category"})
    trials = trials.assign(x=rng.normal(size=120), y=rng.normal(size=120), hit=rng.integers(2, size=120))
    results = analyse(build_model_data(parse_formula(formula), trials, center=True))
    stored = {key: MODEL_TABLES[key].at(tmp_path, name="m") for key in DRAWN}
    stored["fit"].path.parent.mkdir(parents=True)
    for key, table in stored.items():
        write_result(results[key], table.path)
    with drawn(FIGURES["mixed"], Style(Figures()), False, **read_tables(stored)) as sheet:
        points = np.concatenate([line.get_xydata() for line in sheet.panels[0].lines if line.get_marker() in "os"])
    assert np.isfinite(points).all()
    observed = [*results["means"]["observed"], *results["subjects"]["observed"]]
    np.testing.assert_allclose(np.sort(points[:, 1]), np.sort(observed))


def test_files_have_the_columns_width_editable_text_and_the_numbers_drawn(tmp_path, monkeypatch):
    tables, paths = few_with_odd_names(tmp_path).parameters(), [tmp_path / f"a.{x}" for x in ("png", "pdf", "tsv")]
    with drawn(
        FIGURES["parameters"], Style(Figures(double_column=183, dpi=150, font="STIXGeneral")), False, **tables
    ) as sheet:
        sheet.save(paths)
        assert set(ODD) <= {text for text, _ in text_boxes(sheet, monkeypatch)}
    pdf = paths[1].read_bytes()
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(183 / 25.4 * 72)
    assert b"/FontFile2" in pdf and b"STIXGeneral" in pdf and b"/Type3" not in pdf and b"/Subtype /Image" not in pdf
    assert imread(paths[0]).shape[1] == pytest.approx(183 / 25.4 * 150, abs=1)
    people = read_result(paths[2]).query("element == 'participant'").set_index(["subject", "parameter", "level"])
    given = tables["subjects"].set_index(["subject", "parameter", "level"])
    np.testing.assert_allclose(people["mean"].sort_index(), given["mean"].sort_index())
    points = [y for line in sheet.panels[0].lines if line.get_marker() == "o" for y in line.get_ydata()]
    np.testing.assert_allclose(sorted(points), sorted(people.query("panel == 'A'")["mean"]))
    assert "\t=1+1" not in paths[2].read_text()


@pytest.mark.parametrize("flipped", [False, True])
def test_left_is_on_the_side_marked_left_and_signs_keep_their_colours(tmp_path, flipped):
    peaks = [(-40, 20, 0, 8), (40, 20, 0, -5)]
    tables = Results(tmp_path, 9, ODD, ODD, [None], ODD, peaks).group() | write_maps(tmp_path, peaks, flipped)
    with drawn(FIGURES["group"], Style(Figures()), False, **tables) as sheet:
        assert "p < 0.001 (|t| > 3.40 where everyone has data)" in sheet.notes[0]
        assert "family-wise p ≤ 0.05" in sheet.notes[0]
    glass, slices = sheet.panels[:2]
    for panel, images in ((glass, glass.images[1::2]), (slices, slices.images[3::2])):
        left, right = ([text.get_position()[0] for text in panel.texts if text.get_text() == side] for side in "LR")
        for image, *marks in zip(images, left, right, strict=True):
            values, (start, end) = image.get_array().filled(0), image.get_extent()[:2]
            for t, side in ((8, -1), (-5, 1)):
                x = start + (np.nonzero(values == t)[1].mean() + 0.5) / values.shape[1] * (end - start)
                assert (x - np.mean(marks)) * np.sign(marks[1] - marks[0]) == pytest.approx(40 * side, abs=1.6)
    assert [set(image.get_array().compressed()) for image in glass.images[::2]] == [{8}, {-5}]
    warm, cool = glass.images[0].to_rgba(np.array([3.401, -3.401]))
    assert warm[0] > 2 * warm[2] and cool[2] > 2 * cool[0]


def test_a_group_keeps_its_colour_whatever_the_order_of_a_table(tmp_path):
    style, seen = Style(Figures(colors={"b": "#123456"})), []
    for kind, groups in (("parameters", ["young", "older"]), ("accuracy", ["older", "young"])):
        tables = getattr(Results(tmp_path, 6, ODD, ["a", "b"], groups, ODD, []), kind)()
        with drawn(FIGURES[kind], style, False, **tables) as sheet:
            keys = {label.split(",")[0]: to_hex(line.get_color()) for label, line in sheet.panels[0].keys.items()}
        seen.append([keys["young"], keys["older"]])
    assert seen[0] == seen[1] and len(set(seen[0])) == 2
    assert style.colors(["b", "a"])["b"] == "#123456"


@given(st.lists(st.lists(st.sampled_from("abcdefgh"), unique=True, min_size=1), max_size=3), st.data())
def test_a_declared_level_has_one_colour_in_any_company(factors, data):
    style = Style(Figures(colors={"c": OKABE_ITO[0]}), factors)
    for levels in factors:
        some, colors = data.draw(st.lists(st.sampled_from(levels))), style.colors(levels)
        assert style.colors(some).items() <= colors.items()
        assert len({colors[level] for level in levels}) == len(levels)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("rt", "Response time (s)"),
        ("rt:context[id]", "Response time × context [Identified]"),
        ("winner.eta[id] - winner.eta[other]", "Tolerance [Identified] − Tolerance [other] (points)"),
        ("winner.eta[id] / winner.eta[other]", "Tolerance [Identified] / Tolerance [other]"),
        ("lambda[alpha]", "λ [alpha]"),
        ("start_rt", "start_rt"),
        ("log(rt)", "log(Response time)"),
    ],
)
def test_labels_reach_into_expressions(name, words):
    labels = {"rt": "Response time (s)", "id": "Identified", "eta": "Tolerance (points)"}
    assert Style(Figures(labels=labels)).term(name) == words


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"font": "DejaVu Sarif"}, "Did you mean 'DejaVu Serif'"),
        ({"colors": {"a": "blu"}}, "figures.colors.a"),
        ({"font_size": 12}, "single_column must be 93 mm or more"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        require_font(parse_study({"figures": settings}).figures.font)


def test_a_misspelt_name_gets_a_note():
    figures = {"labels": {"choise": "Choice", "no one": "Nobody", "eta[self]": "x"}, "colors": {"self": "#000000"}}
    trials = pd.DataFrame({"choice": [0.0, 1.0], "agent": ["self", "no one"]})
    [note] = unused_names(parse_study({"figures": figures}), [trials], ["winner.eta[self]"])
    assert "'choise'" in note and "Did you mean 'choice'" in note
