"""The command and the study file that a page shows give the page's own run."""

import json
import shutil
import subprocess
import tomllib

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from streamlit.testing.v1 import AppTest

from glottoscope.core import Corpus, ablation_sweep, compare_languages, run_study, stored_runs
from glottoscope.core.studies.sweep.settings import SweepSettings
from glottoscope.core.study_files.writing import command_line, study_file

from ..conftest import ROOT, Work

AWKWARD = '-it\'s "$(echo no)" `x` \\n !! ~ * {a,b} #'
texts = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=12)


def through_bash(commands):
    """The arguments that each command would be given."""
    script = f"glottoscope() {{ printf '%s\\0' \"$@\" '<end>'; }}\n{commands}"
    printed = subprocess.run(["bash", "-c", script], capture_output=True, check=True).stdout
    return [part.split("\0")[:-1] for part in printed.decode().split("<end>\0")[:-1]]


@settings(max_examples=60)
@given(texts, texts)
@example(AWKWARD, f"{AWKWARD}\r\n\x03\x1b\x7f\u2028\u202e'''")
@example("=ls", "雨")
def test_any_text_stays_text(prompt, template):
    asked = SweepSettings(pairs="gl/es", prompt=prompt, axis_prompts={"gl": template})
    command, file = command_line(asked), study_file([asked])
    [words] = through_bash(command)
    assert words[5:-2] == ["--prompt", prompt, "--axis-prompt", f"gl={template}"]
    [table] = tomllib.loads(file)["analysis"]
    assert (table.pop("command"), SweepSettings(**table)) == ("sweep", asked)
    assert (command + file).replace("\n", "").isprintable()


def shown(page, **parameters):
    """A page's signatures, its commands and its study file."""
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120).switch_page(f"pages/{page}.py")
    app.query_params.update({key: str(value) for key, value in parameters.items()})
    app.session_state["reproduce"] = True
    app.run()
    assert not app.exception and not app.error
    *signatures, commands, file, _, methods, references = [code.value for code in app.code]
    assert methods.startswith("We studied") and "@misc{glottoscope," in references
    return "\n\n".join(signatures).split("\n\n"), commands, file


@pytest.fixture
def corpus(tmp_path):
    (path := tmp_path / "it's $mine.csv").write_text(
        "en;es;gl\n" + "".join(f"Day {n} ends.;El día {n}.;O día {n}.\n" for n in range(14)),
        "cp1252",
    )
    return {"corpus": path, "encoding": "cp1252", "sentences": 2, "pick": "sample", "seed": 7}


SWEEP = {"pairs": "gl/es", "alphas": "0.5", "layers": "1,3", "controls": "random", "shots": 0}
SWEEP |= {"scorer": "ter", "max_new_tokens": 3, "positions": "generated", "split": "thirds"}
SWEEP |= {"prompt": f"{AWKWARD}\n{{sentence}}", "axis_prompt-es": f"{{sentence}} {AWKWARD}"}
GEOMETRY = {"families": "es, gl", "pooling": "last", "threshold": -0.5, "select_by": "cosine"}


@pytest.mark.parametrize(
    ("page", "parameters"),
    [
        (
            "Languages",
            {
                "view": "distance",
                "languages": "gl,en",
                "length_controls": "yes",
                "special_tokens": "no",
            },
        ),
        ("Models", {"view": "metrics", "metrics": "tokens", "pick": "first", "against": "gpt2"}),
        ("Models", {"languages": "es", "against": "gpt2", "dtype": "bfloat16"}),
        ("Geometry", GEOMETRY),
        ("Ablation", SWEEP),
    ],
)
def test_the_command_and_the_file_fill_the_page(
    glottoscope, checkpoint, corpus, tmp_path, page, parameters
):
    parameters = {"model": checkpoint("llama")} | corpus | parameters
    parameters |= {"against": checkpoint("gpt2")} if "against" in parameters else {}
    nothing, commands, file = shown(page, **parameters)
    printed = [glottoscope(*words).stdout.splitlines()[-1] for words in through_bash(commands)]
    assert (nothing, shown(page, **parameters)[0]) == ([""], printed)

    (path := tmp_path / "study.toml").write_text(file, "utf-8")
    results = run_study(path, on_progress=(work := Work()))
    assert ([result.signature for result in results], work) == (printed, {})


def test_the_trees_page_gives_a_command_for_each_text(glottoscope, llama):
    typed = {"model": llama, "source": "typed", "text-en": AWKWARD, "text-de": "Ja."}
    commands = through_bash(shown("Trees", unit="token", **typed)[1])
    assert [json.loads(glottoscope(*c).stdout)["text"] for c in commands] == [AWKWARD, "Ja."]
    assert "model:" in shown("Trees", unit="token", **typed)[0][0]


def test_a_stored_run_is_reproduced_as_it_was_asked_for(
    glottoscope, llama, corpus, tmp_path, monkeypatch
):
    model = shutil.copytree(llama, tmp_path / "tiny")
    options = {"layers": [1], "alphas": [1], "scorer": "chrf", "shots": 0, "max_new_tokens": 2}
    options |= {"corpus": corpus["corpus"], "encoding": "cp1252", "sample": 2, "seed": 3}
    sweep = ablation_sweep(model, "gl/es", **options)
    [stored] = stored_runs()
    [words] = through_bash(shown("Ablation", run=stored.key)[1])
    assert glottoscope(*words).stdout.splitlines()[-1] == sweep.signature
    assert [each.key for each in stored_runs()] == [stored.key]

    monkeypatch.setenv("GLOTTOSCOPE_READ_ONLY", "1")
    _, command, file = shown("Ablation", run=stored.key)
    assert "--model ./tiny" in command and str(tmp_path) not in command + file


def test_a_corpus_made_in_python_has_no_command(llama):
    compare_languages(llama, Corpus.from_columns("own", {"en": ["Yes."], "de": ["Ja."]}))
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120).switch_page("pages/Languages.py")
    app.query_params["run"], app.session_state["reproduce"] = stored_runs()[0].key, True
    assert "made in Python" in app.run().expander[-1].caption[0].value
