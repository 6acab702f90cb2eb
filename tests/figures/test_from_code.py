"""Figures without a browser: from results, from the command and from study files."""

import io
import json
import pickle
import shutil
import subprocess
from base64 import b64encode
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from glottoscope.core import GlottoscopeError, SentenceTrees, open_run, run_study, write_figures
from glottoscope.core.charts.spec import specification
from glottoscope.core.figures.figure import Figure
from glottoscope.core.figures.files import drawing_file, figure_file, whole_chart
from glottoscope.core.figures.gallery import by_name, tree_figures
from glottoscope.core.figures.notebook import sentence_content

from ..conftest import unavailable


def opened(lab, name):
    return open_run(lab.keys[name], cache=lab.store.folder)


def rows_in(chart):
    return [pd.DataFrame(rows) for rows in specification(chart)["datasets"].values()]


@pytest.mark.parametrize("name", ["controls", "models", "metrics", "geometry", "sweep"])
def test_every_result_has_figures_and_a_short_display(lab, name):
    results = opened(lab, name)
    main, *others = results.figures().values()
    assert others and results.signature in main.to_dict()["description"]
    assert repr(results).startswith(type(results).__name__) and len(repr(results)) < 2500
    assert all(map(results._repr_html_().__contains__, ["<table", "data:image/svg+xml"]))


def test_a_figure_holds_the_numbers_of_the_layer_that_was_asked_for(lab):
    comparison = pickle.loads(pickle.dumps(opened(lab, "languages")))
    figures = comparison.figures(layer=1, sentences=2)
    assert {"trees-0-layer-1", "trees-1-layer-1", "length-en-de-layer-1"} < {*figures}
    mean = lab.rows["languages"].to_pandas().query("layer == 1")["ted_normalized"].mean()
    [cells] = (rows for rows in rows_in(figures["distance-paper-layer-1"]) if "mean" in rows)
    assert cells["mean"].tolist() == pytest.approx([mean] * 2)
    assert (figures["trees-0-layer-1"] | figures["distance-from-en"].properties(width=90)).to_dict()
    with pytest.raises(GlottoscopeError, match="no layer 99"):
        comparison.figures(layer=99)


def test_a_part_of_a_result_has_figures_too(lab):
    assert "distance-from-de" in opened(lab, "models").within[1].figures()


def test_a_chart_of_many_rows_can_be_shown():
    chart = alt.Chart(pd.DataFrame({"x": range(5001)})).mark_tick().encode(x="x:Q")
    [rows] = whole_chart(Figure("a", "A", "", [chart])).to_dict()["datasets"].values()
    assert len(rows) == 5001


def test_names_are_safe_and_never_shared():
    names = ["../a/b", "a b", "a-b-2", "日本語"]
    assert [*by_name(Figure(name, "", "") for name in names)] == [
        "a-b",
        "a-b-2",
        "a-b-2-2",
        "日本語",
    ]


@pytest.mark.parametrize(
    ("tokens", "leftwards"), [(("a", "b", "雨¹", "雨²"), False), (("אני", "רואה", "a", "."), True)]
)
def test_a_trees_arcs_join_each_token_to_its_head(tokens, leftwards):
    heads = [0, 0, 1, 0]
    trees = SentenceTrees(tokens, (0, 1), np.array([[0, 0, 0, 0], heads]))
    arcs, dots, labels, _ = rows_in(trees.figures()["trees-layer-1"])
    ends = arcs.groupby("line")["x"].agg(["first", "last"]).to_numpy()
    assert ends == pytest.approx(dots["x"].to_numpy()[[(heads[n], n) for n in (1, 2, 3)],])
    assert dots["x"].is_monotonic_decreasing == leftwards
    assert labels["text"].tolist() == (list(tokens) if leftwards else ["a", "b", "雨"])


def text_of(pdf):
    if not shutil.which("pdftotext"):
        unavailable("pdftotext, from poppler, is not installed.")
    return subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True).stdout.decode()


def test_text_stays_text_in_a_pdf():
    words = ("Größe", "子ども", "孩子们", "한국어", "<b>&")
    trees = SentenceTrees(words, (0,), np.zeros((1, 5), int), signature="model:m")
    [figure] = tree_figures(sentence_content(trees), 0)
    text = text_of(figure_file(figure, "pdf"))
    assert all(word in text for word in (*words, "model:m"))


def test_text_that_cannot_be_set_is_a_browsers_picture_or_else_gets_a_warning(caplog):
    Image.new("RGB", (4, 4)).save(pixels := io.BytesIO(), "png")
    link = f"data:image/png;base64,{b64encode(pixels.getvalue()).decode()}"

    def pdf(words, picture=f'<image width="9" height="9" href="{link}"/>'):
        inner = f'<text y="20" font-family="Liberation Sans">{words}</text>{picture}'
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="99" height="30">{inner}</svg>'
        return drawing_file(svg, "pdf", [])

    assert "子ども" in text_of(made := pdf("子ども")) and b"/Subtype /Image" not in made
    for words in "किताब", "\U000d0000":  # with vowel signs, and in no font
        assert not text_of(made := pdf(words)).strip() and b"/Subtype /Image" in made
    assert not caplog.text
    pdf("किताब", picture="")
    assert "'किताब', are not drawn correctly" in caplog.text


def test_the_command_writes_a_runs_figures(lab, glottoscope, tmp_path):
    options = ["--run", lab.keys["languages"][:8], "--cache", lab.store.folder]
    result = glottoscope("figures", tmp_path / "a/b", "--format", "svg", "--layer", 1, *options)
    files = {path.stem: path for path in (tmp_path / "a/b").iterdir()}
    assert {*files} == {*opened(lab, "languages").figures(layer=1)}
    assert sorted(result.stdout.splitlines()) == sorted(map(str, files.values()))
    assert "German" in "".join(ElementTree.parse(files["trees-0-layer-1"]).getroot().itertext())
    refused = glottoscope("figures", files["trees-0-layer-1"] / "c", *options)
    assert refused.exit_code == 1 and "not a writable folder" in refused.stderr
    with pytest.raises(GlottoscopeError, match="no format 'gif'"):
        write_figures(tmp_path, format="gif")


def test_a_study_file_asks_for_its_figures(llama, tmp_path):
    (study := tmp_path / "study.toml").write_text(
        f'model = {json.dumps(str(llama))}\nfigures = "figures"\nfigure_format = "png"\n'
        + "".join(f'[[analysis]]\ncommand = "trees"\ntext = "{t}"\n' for t in ("One.", "Two."))
    )
    run_study(study)
    run_study(study, figures=tmp_path / "other", figure_format="pdf")
    for folder, kind in ("figures", "png"), ("other", "pdf"):
        found = sorted((tmp_path / folder).glob(f"*/trees-layer-*.{kind}"))
        assert [path.parent.name for path in found] == ["1-trees", "2-trees"]
