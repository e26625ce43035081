from itertools import combinations
from math import dist
from string import Formatter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifiers import MODES
from classifiers.text.embedding import TFIDF, Embedder
from workbench.analysis.clusters.dot_map import dot_map
from workbench.analysis.clusters.linkage import link
from workbench.analysis.clusters.naming import ClusterWords
from workbench.analysis.clusters.phrases import CAUSES
from workbench.analysis.clusters.records import Cluster, Variant
from workbench.analysis.clusters.signatures import (
    Signature,
    Symptom,
    mask_particulars,
    signature_of,
)

signatures = st.builds(
    Signature,
    cause=st.sampled_from(sorted(CAUSES)),
    key=st.sampled_from(["", "1 day later"]),
    tool=st.sampled_from(["", "open_door", "open_gate", "{tool}"]),
    detail=st.text(max_size=5),
)
json_values = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["tool", "items"]), inner)
    ),
    max_leaves=4,
)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Order #48213 not found", "Order #<n> not found"),
        ("No user mia_li_3668 on 2024-05-01 09:30", "No user <id> on <date>"),
        (
            "Mail to a.b@c.org  bounced,\nsee https://c.org/x?1",
            "Mail to <address> bounced, see <url>",
        ),
        ("Booking ZFA04Y costs 12.50", "Booking <id> costs <n>"),
    ],
)
def test_particulars_are_masked(text, masked):
    assert mask_particulars(text) == masked


def test_list_positions_and_values_do_not_split_a_signature():
    first, second = (
        signature_of(Symptom("incorrect_argument_value", "other", (), "book", path, {"used": used}))
        for path, used in [("legs[0].seat", "4A"), ("legs[3].seat", "9C")]
    )
    assert first == second and first.argument == "legs.seat"


def test_an_unwanted_action_is_not_blamed_on_the_value_that_it_made_up():
    also, evidence = ("ungrounded_argument",), {"shape": "*@example.com"}
    symptom = Symptom("unrequested_action", None, also, "invite", None, evidence)
    assert signature_of(symptom).cause == "unrequested_action"
    assert signature_of(symptom._replace(mode="insufficient_calls")).cause == "made_up"


@given(
    st.sampled_from([*MODES, "our_own"]),
    st.sampled_from([None, "offset", "invented", "after_error", "our_own"]),
    st.dictionaries(
        st.sampled_from(["shape", "after", "lookup", "error", "offset", "used"]), json_values
    ),
)
def test_any_finding_gets_a_name_and_a_fix(mode, kind, evidence):
    signature = signature_of(Symptom(mode, kind, (), None, None, evidence), {("search", 5)})
    wording = ClusterWords({signature: 1}, MODES)
    assert wording.name().strip() and wording.fix().strip()


@pytest.mark.parametrize("cause", sorted(CAUSES.keys() - {"suspect"}))
def test_every_cause_has_words_that_hold_for_any_members(cause):
    for template in (CAUSES[cause].names[-1], CAUSES[cause].fixes[-1]):
        assert not any(field for _, field, _, _ in Formatter().parse(template))


@pytest.mark.parametrize(
    ("counts", "name"),
    [
        ({"mail.send": 19, "mail.drop": 1}, "The agent stops without the needed call to mail.send"),
        (
            {"mail.send": 6, "mail.drop": 4},
            "The agent stops without the needed call to mail.send or drop",
        ),
        ({"a": 4, "b": 3, "c": 3}, "The agent stops with a needed call not made"),
    ],
)
def test_a_name_claims_only_what_holds_for_nearly_all_members(counts, name):
    members = {Signature("insufficient_calls", tool=tool): n for tool, n in counts.items()}
    assert ClusterWords(members, MODES).name() == name


@given(st.dictionaries(signatures, st.integers(1, 9), max_size=12), st.integers(-1, 2))
def test_linking_partitions_the_signatures_and_never_mixes_causes(counts, detail):
    groups = link(counts, detail, Embedder(TFIDF)).groups
    assert sorted(signature for group in groups for signature in group) == sorted(counts)
    assert all(len({signature.cause for signature in group}) == 1 for group in groups)
    assert link(dict(reversed(counts.items())), detail, Embedder(TFIDF)).groups == groups


@pytest.mark.parametrize("sizes", [[1], [3, 3, 3], [6000, 900, 40, 40, 2, 1]])
def test_the_map_holds_every_failure_once_and_no_discs_overlap(sizes):
    clusters = [
        Cluster(
            str(index), "", "", None, (), "", tuple(f"{index}-{n}" for n in range(size)),
            (Variant("", size),), 0, 0, (), (), "", position=(0.0, 0.0),
        )
        for index, size in enumerate(sizes)
    ]  # fmt: skip
    discs = dot_map(clusters)
    for disc in discs:
        assert tuple(member for dot in disc.dots for member in dot.members) == disc.cluster.members
    for one, other in combinations(discs, 2):
        assert dist((one.x, one.y), (other.x, other.y)) >= one.radius + other.radius
    assert sum(len(disc.dots) for disc in discs) < 2600


def test_a_custom_lookup_that_lists_its_items_is_no_capped_result():
    evidence = {"lookup": {"tool": "search", "items": []}}
    symptom = Symptom("invalid_format", None, (), "search", None, evidence)
    assert signature_of(symptom, {("search", 5)}).cause == "invalid_format"
