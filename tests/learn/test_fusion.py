import numpy as np
import pytest

from vidgenre.learn.calibration import Calibration, HeldOutFusion, calibrated, fit_calibration
from vidgenre.learn.fusion import Member, Terms, keeping, sources_present
from vidgenre.learn.metrics import calibration_error, top_is_right
from vidgenre.learn.targets import Targets
from vidgenre.learn.weighted_fusion import WeightedFusion

MEMBERS = {
    "seen": Member("frames", "", 1.0, needs_labels=False),
    "read": Member("metadata", "", 1.0, needs_labels=True),
}


def noisy(videos, seen, read, seed=0):
    """Return two channels' scores whose true genre leads by so many standard deviations."""
    random = np.random.default_rng(seed)
    labels = (np.arange(videos) % 4)[:, None] == np.arange(4)
    leads = {"seen": seen, "read": read}
    scores = {k: lead * labels + random.normal(size=labels.shape) for k, lead in leads.items()}
    return scores, Targets.of(labels, np.arange(videos), np.arange(videos), False)


@pytest.mark.parametrize("good", [0, 1])
def test_labels_move_weight_to_the_channel_that_earns_it(good):
    scores, targets = noisy(400, *np.roll([2, 0], good))
    weights = WeightedFusion().fit(scores, MEMBERS, targets)["weights"][:, 0]
    assert weights[good] > 5 * weights[1 - good] >= 0


def test_a_missing_source_adds_nothing():
    scores, targets = noisy(40, 1, 1)
    state = WeightedFusion().fit(scores, MEMBERS, targets)
    terms = WeightedFusion().terms(keeping(scores, {"seen"}), MEMBERS, state)
    assert not terms.channels["read"].any()
    assert np.isfinite(terms.logits()).all()


@pytest.mark.parametrize("kept", [{"seen"}, {"read"}, {"seen", "read"}])
def test_probabilities_are_honest_with_any_sources(kept):
    fusion, (scores, targets) = WeightedFusion(), noisy(1000, 1, 1.5)
    state = fusion.fit(scores, MEMBERS, targets)
    held_out = HeldOutFusion(fusion, scores, MEMBERS, targets)
    calibration = fit_calibration(held_out, scores, MEMBERS, targets, Calibration())
    new, truth = noisy(4000, 1, 1.5, seed=1)
    new = keeping(new, kept)
    terms = calibrated(
        fusion.terms(new, MEMBERS, state), sources_present(new, MEMBERS), calibration, Calibration()
    )
    chances = terms.probabilities(False)
    assert calibration_error(chances.max(1), top_is_right(truth.labels, chances)) < 0.035


def test_a_few_labels_show_that_a_short_lists_names_mislead():
    members, fusion = {"names": Member("metadata", "", 1.0, False)}, WeightedFusion()
    random, rows = np.random.default_rng(0), np.arange(18)
    targets = Targets.of(np.eye(3, dtype=bool)[rows % 3], rows, rows, multi_label=False)
    scores, new = ({"names": random.normal(size=(count, 3))} for count in (18, 500))
    state = fit_calibration(
        HeldOutFusion(fusion, scores, members, targets), scores, members, targets, Calibration()
    )
    terms = fusion.terms(new, members, fusion.fit(scores, members, targets))
    chances = calibrated(terms, sources_present(new, members), state, Calibration()).probabilities(
        False
    )
    assert (chances.max(1) > 0.8).mean() < 0.15


@pytest.mark.parametrize("genres", [20, 100, 700])
def test_without_labels_a_long_list_is_scaled_as_a_usual_one(genres):
    def usual_scale(count):
        evidence = 4 * np.random.default_rng(0).normal(size=(500, count))
        terms = Terms({"seen": evidence}, np.zeros_like(evidence))
        return np.median(calibrated(terms, {}, {}, Calibration()).scale)

    assert usual_scale(genres) == pytest.approx(usual_scale(16), rel=0.05)
