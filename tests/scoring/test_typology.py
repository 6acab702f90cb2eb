from itertools import product

import pandas as pd
import pytest

from glottoscope.core.corpus.languages import parse_language
from glottoscope.core.scoring.typology import typological_distance, typology_note

from ..conftest import ROOT


@pytest.mark.parametrize("kind", ["syntactic", "featural"])
def test_distances_are_half_of_those_on_the_librarys_scale(kind):
    reference = pd.read_csv(ROOT / f"tests/data/uriel_{kind}.csv", index_col=0)
    tags = {code: parse_language(code.replace("oci_aran", "Aranese")) for code in reference}
    for a, b in product(reference, repeat=2):
        found, _ = typological_distance(tags[a], tags[b], kind)
        assert found == pytest.approx(reference.loc[a, b] / 2, abs=3e-5)


@pytest.mark.parametrize(
    "code",
    ["arb_Arab", "cmn_Hant", "swh_Latn", "zsm_Latn", "khk_Cyrl", "nob_Latn", "apc_Arab_nort3139"],
)
def test_flores_codes_find_their_language(code):
    assert 0.1 < typological_distance("en", parse_language(code), "syntactic")[0] < 0.5


@pytest.mark.parametrize(
    ("tag", "kind", "cause"),
    [
        ("nqo", "featural", "no data for N"),
        ("x-mine", "featural", "no data"),
        ("ast", "syntactic", "no syntactic data for Asturian"),
    ],
)
def test_a_language_without_data_says_so(tag, kind, cause):
    value, reason = typological_distance("en", tag, kind)
    assert value is None and "URIEL+ has no" in reason
    assert cause in typology_note(tag)


def test_inherited_and_mostly_imputed_features_are_noted():
    assert typology_note("de") is None
    assert "features of Occitan" in typology_note("oc-aranes")
    assert "all but 9 are imputed" in typology_note("kk")


@pytest.mark.parametrize(("a", "b"), [("mnk", "emk"), ("twi", "aka"), ("swc", "swh")])
def test_members_of_one_macrolanguage_keep_their_own_features(a, b):
    assert typological_distance(parse_language(a), parse_language(b), "featural")[0] > 0
