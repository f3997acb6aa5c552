from collections import Counter

import pytest
from scipy.stats import binomtest

from synth.review import claims
from synth.review.audit import Audit, AuditEstimate, wilson_interval
from synth.workspace import Workspace


@pytest.mark.parametrize(("noisy", "judged"), [(0, 1), (0, 73), (3, 40), (12, 12), (150, 1000)])
def test_the_interval_is_wilsons(noisy, judged):
    assert wilson_interval(noisy, judged) == pytest.approx(binomtest(noisy, judged).proportion_ci(method="wilson"))


@pytest.mark.slow
def test_draws_come_from_the_whole_curated_set_whatever_the_score(store):
    store.flag("a", "other")
    store.accept("b")
    audit, drawn = Audit(store), Counter()
    for _ in range(150):
        audit.start()
        drawn[audit.draw(audit.estimate().audit, "me")] += 1
    assert set(drawn) == set("bcd")
    assert min(drawn.values()) > 15  # 50 are expected, and chance gives 15 once in 10**10 runs


def test_a_draw_waits_for_its_verdict_and_is_not_shared(store):
    audit = Audit(store)
    audit.start()
    mine, theirs = audit.draw(1, "me"), audit.draw(1, "them")
    assert audit.draw(1, "me") == mine != theirs
    store.verdicts.judge([mine], None, "me", audit=1)
    assert audit.draw(1, "me") not in (mine, theirs)
    store.verdicts.undo("me", audit=1)
    claims.release(store.database, "me")
    assert (audit.draw(1, "me"), audit.estimate().judged) == (mine, 0)


def test_flags_and_mended_captions_count_as_noise(store, make_pair):
    audit = Audit(store)
    audit.start()
    for reason, edit in (("other", False), (None, True), (None, False), (None, False)):
        drawn = audit.draw(1, "me")
        if edit:
            store.verdicts.edit_caption(drawn, make_pair(drawn).captions[0].key, "A pizza.", audit=1)
        store.verdicts.judge([drawn], reason, audit=1)
    estimate = audit.estimate()
    assert (estimate.population, estimate.judged, estimate.rate, estimate.stale) == (4, 4, 0.5, False)
    assert audit.draw(1, "me") is None


def test_verdicts_outside_the_audit_never_count_even_on_a_drawn_pair(store):
    store.flag("a", "other")
    audit = Audit(store)
    audit.start()
    store.flag([audit.draw(1, "me")], "other")
    assert (audit.estimate().judged, audit.estimate().rate) == (0, None)


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        (lambda store, pair: store.flag("b", "other"), True),
        (lambda store, pair: store.accept("a"), True),
        (lambda store, pair: store.verdicts.undo(), True),
        (lambda store, pair: store.verdicts.flag_caption("b", pair("b").captions[0].key), True),
        (lambda store, pair: store.add(None, [(9, pair("new"))]), True),
        (lambda store, pair: store.select(None, "pizza", "ab"), True),
        (lambda store, pair: store.accept("b"), False),
        (lambda store, pair: (store.flag("b", "other"), store.verdicts.undo()), False),
        (
            lambda store, pair: (store.add(None, [(0, pair("a", noise=0.0))]), store.select(None, "pizza", "abcd")),
            False,
        ),
    ],
)
def test_an_estimate_goes_stale_when_the_curated_set_changes(store, make_pair, change, stale):
    store.flag("a", "other")
    Audit(store).start()
    change(store, make_pair)
    assert Audit(store).estimate().stale == stale


def test_another_policy_needs_another_audit(store):
    Audit(store).start()
    assert Audit(Workspace.open(store.root, {"curation": {"policy": "accepted-only"}}).pairs).estimate().stale


@pytest.mark.parametrize(
    ("noisy", "judged", "advice"), [(0, 0, "audit"), (0, 72, "audit"), (0, 73, "stop"), (8, 40, "curate")]
)
def test_advice_follows_the_interval_not_the_rate(noisy, judged, advice):
    estimate = AuditEstimate(1, "", 19_000, judged, noisy, None, *wilson_interval(noisy, judged), stale=False)
    assert estimate.advice(0.05) == advice
