import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from vidgenre import InputError
from vidgenre.learn import svm
from vidgenre.learn.fusion import Member, keeping
from vidgenre.learn.likelihood import probabilities
from vidgenre.learn.metrics import mean_average_precision
from vidgenre.learn.targets import Targets
from vidgenre.papers.fusions.fixed_fusion import FixedFusion
from vidgenre.papers.fusions.logistic import fit_shared_weights, search_logistic
from vidgenre.papers.fusions.staged_fusion import StagedFusion
from vidgenre.papers.principal_axes import PrincipalSvms
from vidgenre.papers.sample_search import search_detectors, search_votes, vote_shares

MEMBERS = {
    "a": Member("frames", "low-level", 1, True),
    "b": Member("sound", "low-level", 1, True),
    "c": Member("frames", "detectors", 1, True),
    "transcript": Member("speech", "text", 1, True),
    "metadata": Member("metadata", "text", 1, True),
}


def targets_of(videos, genres=4):
    rows = np.arange(videos)
    return Targets(np.eye(genres, dtype=bool)[rows % genres], rows, rows % 5, False)


def noisy_scores(targets, signals=(1, 1, 1, 1, 1), seed=0):
    random = np.random.default_rng(seed)
    return {
        name: (signal * targets.labels + random.normal(size=targets.labels.shape)) * (1 + i) - i
        for i, (name, signal) in enumerate(zip(MEMBERS, signals, strict=True))
    }


def test_the_2011_runs_are_the_papers_weighted_averages():
    targets = targets_of(60)
    s = noisy_scores(targets)
    means = (s["a"] + s["b"], s["c"], s["transcript"] + s["metadata"], *list(s.values())[3:])
    av, tv11, text, asr, metadata = (mean / mean.std(0).max() for mean in means)
    expected = {
        "RUN1": asr,
        "RUN3": (av + tv11 + 2.5 * text) / 4.5,
        "RUN4": (av + 1.25 * text) / 2.25,
        "RUN5": (tv11 + 1.25 * text) / 2.25,
        "ALL": (asr + av + 4 * tv11 + 8 * metadata) / 14,
        "ALL without metadata": (asr + av + 4 * tv11) / 6,
    }
    state = FixedFusion().fit(s, MEMBERS, targets)
    listed = FixedFusion().combinations(s, MEMBERS, state)
    for run, scores in expected.items():
        assert listed[run] == pytest.approx(scores - scores.mean())
        assert FixedFusion(run=run).terms(s, MEMBERS, state).logits() == pytest.approx(listed[run])


def test_a_run_that_no_channel_feeds_is_refused():
    targets = targets_of(20)
    with pytest.raises(InputError, match="RUN1 reads transcript"):
        FixedFusion(run="RUN1").fit(noisy_scores(targets), {"a": MEMBERS["a"]}, targets)


def test_the_first_fusion_is_scikit_learns_logistic_regression():
    targets = targets_of(100)
    x = targets.labels + np.random.default_rng(0).normal(size=targets.labels.shape)
    ours, _ = search_logistic(x, targets, [0.3], usual=np.zeros((4, 4)))
    theirs = LogisticRegression(C=0.3).fit(x, targets.labels.argmax(1)).predict_proba(x)
    assert probabilities(ours(x), False) == pytest.approx(theirs, abs=0.01)


def test_the_second_fusion_weighs_each_input_once_and_by_its_worth():
    targets, fusion = targets_of(200), StagedFusion()
    state = fusion.fit(noisy_scores(targets, (1, 1, 0, 0, 2)), MEMBERS, targets)
    low_level, _, transcript, metadata = state["all_weights"]
    assert min(low_level, metadata) > 0.5 > 0.2 > transcript
    fresh = noisy_scores(targets, (1, 1, 0, 0, 2), seed=1)
    listed = fusion.combinations(fresh, MEMBERS, state)
    maps = {name: mean_average_precision(targets.labels, own) for name, own in listed.items()}
    assert maps["all"] > maps["all content"] > maps["detectors"] + 0.2
    deaf = fusion.combinations(keeping(fresh, {"a", "b", "c", "transcript"}), MEMBERS, state)
    assert deaf["all content"] == pytest.approx(listed["all content"])


def uploaders_videos(random, uploaders):
    """Return labels, groups and weak scores in which one uploader's videos are much alike."""
    groups = np.repeat(np.arange(uploaders), np.minimum(random.zipf(1.5, uploaders), 40))
    labels = np.eye(5, dtype=bool)[groups % 5]
    looks = random.normal(size=(6, uploaders, 5))[:, groups]
    scores = 0.5 * labels + looks + random.normal(0, 0.3, looks.shape)
    return labels, groups, dict(zip("abcdef", scores, strict=True))


def test_fusion_on_few_uploaders_beats_its_best_input():
    members, gains = dict.fromkeys("abcdef", MEMBERS["a"]), []
    for seed in range(3):
        random = np.random.default_rng(seed)
        labels, groups, scores = uploaders_videos(random, 25)
        state = StagedFusion().fit(scores, members, Targets.of(labels, groups, groups, False))
        labels, _, scores = uploaders_videos(random, 400)
        fused = StagedFusion().combinations(scores, members, state)["low-level"]
        best = max(mean_average_precision(labels, own) for own in scores.values())
        gains.append(mean_average_precision(labels, fused) - best)
    assert min(gains) > 0.1


def test_more_episodes_of_one_series_do_not_move_the_fusion():
    targets = targets_of(40)
    inputs = np.stack(list(noisy_scores(targets).values()), axis=2)
    rows = np.append(np.arange(40), np.zeros(200, int))
    few, many = (
        fit_shared_weights(inputs, targets),
        fit_shared_weights(inputs[rows], targets.only(rows)),
    )
    assert many.bias == pytest.approx(few.bias, abs=1e-3)
    assert many.weights == pytest.approx(few.weights, abs=1e-3)


def test_a_genre_of_one_video_is_not_learned_upside_down():
    usual = targets_of(80, 3)
    labels = np.column_stack([usual.labels, np.arange(80) == 0])
    labels[0, :3] = False
    targets = Targets(labels, usual.groups, usual.folds, False)
    scores = noisy_scores(targets)
    for own in scores.values():
        own[0, 3] = own.min()
    state = StagedFusion().fit(scores, MEMBERS, targets)
    fresh = targets_of(80)
    logits = StagedFusion().terms(noisy_scores(fresh, seed=1), MEMBERS, state).logits()
    assert mean_average_precision(fresh.labels[:, 3:], logits[:, 3:]) > 0.7


@pytest.mark.parametrize("fusion", [StagedFusion(c=(0.1,)), FixedFusion()], ids=lambda f: f.kind)
@given(videos=st.integers(0, 9), missing=st.floats(0, 1), seed=st.integers(0, 99))
def test_a_missing_source_adds_nothing_and_breaks_nothing(fusion, videos, missing, seed):
    targets, random = targets_of(10), np.random.default_rng(seed)
    scores = noisy_scores(targets, seed=seed)
    for own in scores.values():
        own[random.random(10) < missing] = np.nan
    seen = {name: own[:videos] for name, own in scores.items()}
    terms = fusion.terms(
        scores, MEMBERS, fusion.fit(seen, MEMBERS, targets.only(np.arange(videos)))
    )
    assert np.isfinite(terms.logits()).all()
    assert not any(terms.channels[name][np.isnan(own)].any() for name, own in scores.items())


def test_votes_are_shares_of_top_responses():
    responses = np.array([[1, 0, 0], [0.2, 0.1, 0], [-3, -1, -2], [5, 5, 0], [0, 0, 1]])
    shares = vote_shares(responses, np.array([0, 0, 0, 1, 1]))
    assert shares == pytest.approx(np.array([[2 / 3, 1 / 3, 0], [0.25, 0.25, 0.5]]))


def test_a_videos_frames_never_span_folds():
    targets, owners = targets_of(60), np.repeat(np.arange(60), 5)
    # Each video has a look of its own that says nothing of its genre.
    looks = np.random.default_rng(0).normal(size=(60, 80)).astype("f4")
    found = search_votes(looks[owners], owners, targets, [1])
    assert (
        mean_average_precision(targets.labels, vote_shares(found.svms(looks[owners]), owners)) == 1
    )
    assert mean_average_precision(targets.labels, found.responses) < 0.4


def test_a_detector_learns_only_from_what_was_judged():
    random = np.random.default_rng(0)
    x = random.normal(1, size=(120, 6)).astype("f4")
    marks = np.where(x[:, :2] + random.normal(size=(120, 2)) > 1.5, 1, -1).astype(np.int8)
    marks[x[:, 2] > 1, 0] = 0
    found = search_detectors(x.copy(), marks, np.arange(120) % 5, [1])
    for ours, own in zip(found.svms(x).T, marks.T, strict=True):
        theirs = LinearSVC(C=1, intercept_scaling=100).fit(x[own != 0], own[own != 0])
        assert ours == pytest.approx(theirs.decision_function(x), abs=0.05)


@pytest.mark.parametrize("rows", [150, 600], ids=["wide", "tall"])
def test_leaving_out_faint_axes_keeps_the_solution(rows):
    random = np.random.default_rng(0)
    x = (1 + random.normal(size=(rows, 300)) / np.arange(1, 301) ** 2).astype("f4")
    signs = np.sign(x[:, 1:4] - 1 + random.normal(0, 0.1, (rows, 3)))
    solver = PrincipalSvms(x.copy(), 100)
    *_, found = solver.path(signs, np.ones(signs.shape), [1, 100])
    assert len(found.weights) < 30
    ours = solver.for_histograms(found)(x)
    assert ours == pytest.approx(solver.responses(found), abs=1e-3)
    exact = svm.fit_svms(x - 1, signs, np.full(signs.shape, 100))(x - 1)
    assert np.abs(ours - exact).mean() < 0.15 * exact.std()


def test_identical_samples_give_a_constant_detector():
    marks = np.resize([1, -1, -1], (12, 1))
    found = search_detectors(np.ones((12, 20), "f4"), marks, np.arange(12) % 4, [1, 10])
    assert found.svms(np.eye(20)) == pytest.approx(np.full((20, 1), -1 / 3))


def test_the_preconditioner_saves_steps_and_keeps_the_solution():
    class Counting(svm.Preconditioner):
        steps, on = 0, True

        def note(self, steps):
            self.steps += steps
            super().note(steps * self.on)

    random = np.random.default_rng(0)
    x = (random.normal(size=(1500, 300)) / np.arange(1, 301) ** 1.5).astype("f4")
    signs = np.sign(x[:, 1:4] + random.normal(0, 0.2, (1500, 3)))
    quick, plain = Counting(x), Counting(x)
    plain.on = False
    found = [
        svm.fit_svms(x, signs, np.full(signs.shape, 100), preconditioner=p) for p in (quick, plain)
    ]
    assert found[0](x) == pytest.approx(found[1](x), abs=0.02)
    assert quick.steps < plain.steps / 2
