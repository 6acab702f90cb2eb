"""The benchmarks run and check their results, the GPU's too, at a size that times nothing."""

import re

import numpy as np
import pytest

from benchmarks import distances, listing, peers, queries, study, sweep, words
from benchmarks.random_models import APERTUS_8B, NARROW, QWEN3_8B, TABLE_6, RandomHost
from glottoscope.core import tree_edit_distances

from .shapes import random_tree


@pytest.mark.parametrize("peer", peers.PEERS)
def test_each_peer_measures_our_distance(peer):
    rng = np.random.default_rng(0)
    sentences = [(n // 4, [random_tree(8 + n, reach, rng) for reach in (2, 9)]) for n in range(8)]
    trees, pairs = distances.paired(sentences)
    assert len(pairs) == 2 * 2 * 6
    assert (peers.peer_distances(peer, trees, pairs) == tree_edit_distances(trees, pairs)).all()


def test_the_study_equals_a_sentence_at_a_time():
    host = RandomHost("qwen3", QWEN3_8B | NARROW | {"num_hidden_layers": 2}, "cpu", "float32")
    _, plain = study.against_bare("", host, host.ref, host.paper_corpus(3), 1)
    assert "100.0% of distances equal" in plain.measured
    for tag, texts in host.paper_corpus(997).texts.items():
        lengths = host.tokenizer(host.ref).count(texts)
        assert (np.mean(lengths), np.std(lengths)) == pytest.approx(TABLE_6[tag], rel=0.1)


def test_the_sweep_equals_generate_with_a_hook(monkeypatch):
    monkeypatch.setattr(sweep, "_LAYERS", (1, 2))
    shape = APERTUS_8B | NARROW | {"num_hidden_layers": 2}
    figure = sweep.with_random_weights("", RandomHost("apertus", shape, "cpu", "float32"), 2)
    assert re.search(r"\b(\d+) of \1 rows equal", figure.measured)


def test_charts_show_the_planted_means():
    assert len(list(queries.charts_from_store(5))) == 2


def test_the_study_of_words_links_its_made_up_translations():
    assert min(words.narrow_study(12, 2)) > 0  # it raises if too few words are linked


def test_every_planted_run_is_listed():
    assert len(list(listing.many_runs(12))) == 1
