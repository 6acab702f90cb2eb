"""Figures as files, and the colours of languages."""

import io
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from glottoscope.core import language_geometry, open_run
from glottoscope.core.charts.palette import language_colours
from glottoscope.core.errors import GlottoscopeError
from glottoscope.core.figures.files import drawing_file, figure_file
from glottoscope.core.studies.compare.figures import DistanceFigures, ModelFigures
from glottoscope.core.studies.geometry.figures import GeometryFigures

PAPERS = ["en", "de", "ja", "zh", "id", "oc-aranes", "gn", "kac", "es", "ca", "gl", "nl", "af"]
# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
SIGHTS = {
    "typical": "1 0 0  0 1 0  0 0 1",
    "protan": ".1523 1.0526 -.2049  .1145 .7863 .0992  -.0039 -.0481 1.0520",
    "deutan": ".3673 .8606 -.2280  .2801 .6725 .0474  -.0118 .0429 .9689",
    "tritan": "1.2555 -.0767 -.1788  -.0784 .9308 .1476  .0047 .6914 .3039",
}
TO_CONES = ".4122 .5363 .0514  .2119 .6807 .1074  .0883 .2817 .6300"
TO_OKLAB = ".2105 .7936 -.0041  1.9780 -2.4286 .4506  .0259 .7828 -.8087"


def matrix(numbers):
    return np.array(numbers.split(), float).reshape(3, 3)


def seen(colour, sight):
    rgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    simulated = np.clip(matrix(SIGHTS[sight]) @ linear, 0, 1)
    return 100 * matrix(TO_OKLAB) @ np.cbrt(matrix(TO_CONES) @ simulated)


@pytest.mark.parametrize("sight", SIGHTS)
def test_the_papers_languages_stay_apart_for_colour_blind_viewers(sight):
    colours = [seen(colour, sight) for colour in language_colours(PAPERS).values()]
    assert min(np.linalg.norm(a - b) for a, b in combinations(colours, 2)) > 8


@given(st.lists(st.sampled_from([*PAPERS, "fr", "ar", "yo", "zu", "is", "mi", "qu"]), unique=True))
def test_a_language_keeps_its_colour_in_any_company_and_shares_it_with_none(tags):
    colours = language_colours(tags)
    assert len(set(colours.values())) == len(tags)
    assert colours == language_colours(tags[::-1])
    for tag in {*tags} & {*PAPERS, "fr", "ar"}:
        assert colours[tag] == language_colours([tag])[tag]


def words(svg):
    return "".join(ElementTree.fromstring(svg).itertext())


def test_each_file_has_the_figures_numbers_and_its_signature(lab):
    comparison = open_run(lab.keys["controls"], cache=lab.store.folder)
    figure = DistanceFigures(comparison).heatmap(2)
    rows = lab.rows["controls"].to_pandas().query("layer == 2")
    means = rows.groupby(["language_a", "language_b"])["ted_normalized"].mean()

    saved = pd.read_csv(io.BytesIO(figure_file(figure, "csv")))
    assert saved.set_index(means.index.names)["mean"].to_dict() == pytest.approx(means.to_dict())
    assert set(saved["signature"]) == {comparison.signature}
    text = words(figure_file(figure, "svg"))
    assert comparison.signature in text and all(f"{mean:.3f}" in text for mean in means)
    picture = Image.open(io.BytesIO(figure_file(figure, "png")))
    assert picture.text["Signature"] == comparison.signature and picture.width > 1500
    assert figure_file(figure, "pdf").startswith(b"%PDF")


@pytest.mark.filterwarnings("error")
def test_two_models_side_by_side_have_both_signatures(lab):
    comparison = open_run(lab.keys["models"], cache=lab.store.folder)
    figure = ModelFigures(comparison).each_from_pivot("en", 1)
    text = words(figure_file(figure, "svg"))
    assert all(each.signature in text for each in comparison.within)


def test_a_picture_of_sentence_states_holds_no_sentence(lab):
    figure = GeometryFigures(open_run(lab.keys["geometry"], cache=lab.store.folder)).state_map(1)
    svg = figure_file(figure, "svg").decode()
    texts = figure.rows["text"].drop_null().to_pylist()
    assert "Sentence states" in svg and texts and not any(text in svg for text in texts)


def test_families_that_share_a_pair_both_have_its_rows(llama, axis_corpus):
    families = {"families": ["es,gl", "es,ca,gl"], "limit": 2, "axis_corpus": axis_corpus}
    figures = GeometryFigures(language_geometry(llama, **families)).selections("magnitude")
    small, large = (figure.rows for figure in figures.values())
    assert 3 * len(small) == len(large) > 0


@pytest.mark.parametrize("inner", ['<image href="tree.png"/>', "<g><use/></g>", "<text>"])
def test_a_drawing_that_is_more_than_a_tree_is_refused(inner):
    with pytest.raises(GlottoscopeError, match="drawing"):
        drawing_file(f'<svg xmlns="http://www.w3.org/2000/svg">{inner}</svg>', "png", [])
