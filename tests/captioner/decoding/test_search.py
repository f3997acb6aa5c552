from itertools import pairwise, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.reference import Reference
from captioner.decoding.captions import constraints_for
from captioner.decoding.constraints import MAX_SEPARATE_BEAMS, build_automaton
from captioner.decoding.endings import stripped
from captioner.decoding.sampling import sample
from captioner.decoding.search import beam_search, n_best
from captioner.families.updown.vocabulary import BOUNDARY, RESERVED, Vocabulary
from synth.core.errors import UserError

HOT, DOG = 2, 3
CASES = [
    (),
    (((4,),),),
    (((2,), (5,)), ((3,),)),
    (((HOT, DOG),),),
    (((2, 3), (4,)), ((3, 5),)),
    (((2, 2, 3),), ((3,),)),
]


def meets(caption, constraints):
    phrases = {tuple(caption[start:end]) for start in range(len(caption)) for end in range(start + 1, len(caption) + 1)}
    return all(phrases & set(forms) for forms in constraints)


def accepts(constraints, caption):
    automaton, state = build_automaton(constraints), 0
    for word in caption:
        state = automaton.following[state][automaton.words.index(word) if word in automaton.words else -1]
    return automaton.words_needed[state] == 0


@torch.no_grad()
def exhaustive(network, batch, photo, constraints, max_words):
    captions = [c for size in range(max_words + 1) for c in product(range(2, 6), repeat=size) if meets(c, constraints)]
    tokens = torch.tensor([[*caption, *[BOUNDARY] * (max_words + 1 - len(caption))] for caption in captions])
    reference = Reference(network)
    regions, state = reference.read(type(batch)(*(part[photo, None] for part in batch)), len(captions))
    words, totals = torch.full((len(captions),), BOUNDARY), 0
    for time in range(max_words + 1):
        logits, state = reference.step(regions, words, state)
        words = tokens[:, time]
        scores = reference.sayable(logits)[torch.arange(len(captions)), words]
        totals = totals + scores * torch.tensor([time <= len(caption) for caption in captions])
    return list(captions[totals.argmax()])


@pytest.mark.parametrize("seed", range(4))
def test_a_wide_beam_equals_exhaustive_search(tiny_network, seed):
    network, batch = tiny_network(words=6, photos=len(CASES), seed=seed)
    found = beam_search(network, batch, 4**4, 4, CASES)
    assert found == [exhaustive(network, batch, photo, case, 4) for photo, case in enumerate(CASES)]


@pytest.mark.parametrize("drops_rows", [True, False])
@pytest.mark.parametrize("width", [1, 2, 5])
def test_narrow_beams_equal_the_reference(tiny_network, device, width, drops_rows, monkeypatch):
    monkeypatch.setattr("captioner.decoding.search.drops_rows", lambda *_: drops_rows)
    for seed in range(3):
        network, batch = tiny_network(words=15, photos=2 * len(CASES), seed=seed)
        network, batch = network.to(device), batch.to(device)
        found = beam_search(network, batch, width, 8, CASES * 2)
        assert found == Reference(network).search(batch, width, 8, CASES * 2)
        assert all(map(meets, found, CASES * 2))


def test_taking_a_few_rows_at_a_time_changes_no_caption(tiny_network, monkeypatch):
    network, batch = tiny_network(words=15, photos=len(CASES))
    whole = beam_search(network, batch, 3, 8, CASES, repeat_penalty=2, min_words=4)
    monkeypatch.setattr("synth.core.hardware.BLOCK_VALUES", 100)
    assert beam_search(network, batch, 3, 8, CASES, repeat_penalty=2, min_words=4) == whole


@torch.no_grad()
def greedy(network, batch, max_words):
    """The likeliest word at each step, padded with the end, and each caption's log-probability."""
    stepper, photos = network.prefill(batch), torch.arange(len(batch.regions))
    state, words, total, running = stepper.start(photos), [photos * 0 + BOUNDARY], 0, photos >= 0
    for _ in range(max_words):
        logits, state = stepper.step(photos, words[-1], state)
        scores, best = logits.log_softmax(dim=1).max(dim=1)
        words.append(best.where(running, BOUNDARY))
        total, running = total + scores * running, words[-1] != BOUNDARY
    return torch.stack(words[1:], dim=1), total


def test_width_one_is_greedy(tiny_network):
    network, batch = tiny_network(words=8, photos=20)
    tokens = greedy(network, batch, 10)[0].tolist()
    assert beam_search(network, batch, 1, 10) == [[word for word in row if word != BOUNDARY] for row in tokens]


def test_the_repeat_penalty_stops_repeats_but_not_a_constraint(tiny_network):
    def repeats(caption):
        return len(set(pairwise(caption))) < len(caption) - 1

    network, batch = tiny_network(words=15, photos=20)
    assert any(map(repeats, beam_search(network, batch, 1, 10)))
    assert not any(map(repeats, beam_search(network, batch, 1, 10, repeat_penalty=100)))
    twice = (((2, 3, 2, 3),),)
    assert all(meets(found, twice) for found in beam_search(network, batch, 1, 10, [twice] * 20, repeat_penalty=100))


def test_only_a_small_word_may_come_again_after_another_word(tiny_network):
    def repeated(small_words):
        captions = beam_search(network, batch, 1, 10, repeat_penalty=100, min_words=10, small_words=small_words)
        assert all(len(set(pairwise(caption))) == 9 for caption in captions)
        return {word for caption in captions for word in caption if caption.count(word) > 1}

    network, batch = tiny_network(words=15, photos=20)
    assert not repeated(())
    assert set() < repeated(range(2, 8)) <= set(range(2, 8))


def test_min_words_is_kept_within_the_length_limit(tiny_network):
    network, batch = tiny_network(words=6, photos=20, sharpness=1)
    assert min(map(len, beam_search(network, batch, 3, 6))) < 4
    assert min(map(len, beam_search(network, batch, 3, 6, min_words=4))) == 4
    assert set(map(len, beam_search(network, batch, 3, 6, min_words=9))) == {6}


def test_a_word_bonus_finds_longer_captions_that_score_better_with_it(tiny_network):
    network, batch = tiny_network(words=6, photos=20, sharpness=1)

    @torch.no_grad()
    def mean_score(captions, bonus):
        tokens = torch.tensor([[*words, *[BOUNDARY] * (9 - len(words))] for words in captions])
        lengths = torch.tensor([len(words) + 1 for words in captions])
        return (network.log_likelihood(batch, tokens, lengths) + bonus * lengths.sum()) / len(captions)

    plain, longer = (beam_search(network, batch, 3, 8, word_bonus=bonus) for bonus in (0, 1.5))
    assert sum(map(len, longer)) > sum(map(len, plain))
    assert mean_score(longer, 1.5) > mean_score(plain, 1.5)
    assert mean_score(longer, 0) < mean_score(plain, 0)


def test_hot_hot_dog_meets_the_phrase():
    assert accepts((((HOT, DOG),),), [HOT, HOT, DOG])
    assert not accepts((((HOT, DOG),),), [HOT, 9, DOG])


forms = st.lists(st.lists(st.integers(2, 5), min_size=1, max_size=3).map(tuple), min_size=1, max_size=2).map(tuple)


@given(st.lists(forms, max_size=3).map(tuple), st.lists(st.lists(st.integers(2, 6), max_size=9), min_size=8))
def test_the_automaton_accepts_exactly_the_captions_that_meet_the_constraints(constraints, captions):
    for caption in captions:
        assert accepts(constraints, caption) == meets(caption, constraints)


def test_eight_constraints_are_met_with_few_beams(tiny_network):
    constraints = (*(((word,), (word + 10,)) for word in range(2, 8)), ((20, 21),), ((22, 23, 24),))
    automaton = build_automaton(constraints)
    assert len(automaton.following) > 256
    assert max(automaton.beam) < MAX_SEPARATE_BEAMS
    network, batch = tiny_network(words=30, photos=2)
    for max_words in (11, 20):
        assert all(meets(found, constraints) for found in beam_search(network, batch, 5, max_words, [constraints] * 2))


def test_impossible_requests_are_refused(tiny_network):
    network, batch = tiny_network(photos=1)
    with pytest.raises(UserError, match="take 4 words, and a caption has at most 3"):
        beam_search(network, batch, 2, 3, [(((2, 3),), ((4, 5),))])
    with pytest.raises(UserError, match="at most 10 constraints"):
        build_automaton(tuple(((word,),) for word in range(2, 13)))


def test_constraints_take_the_forms_that_can_be_said():
    vocabulary = Vocabulary([*RESERVED, "hot", "dog", "racket", "tennis"])
    wanted = {"hot dog": ["Hot Dog", "hot dogs"], "racket": ["racket", "tennis racket", "racquet"]}
    assert constraints_for(wanted, vocabulary) == {"hot dog": ((2, 3),), "racket": ((4,),)}
    with pytest.raises(UserError, match="cannot say 'okapi'"):
        constraints_for({"okapi": ["okapi"]}, vocabulary)


@pytest.mark.parametrize(
    ("caption", "expected"), [("a cat on top of a", "a cat on top"), ("a cat", "a cat"), ("of the", ""), ("", "")]
)
def test_bad_endings_are_stripped_until_none_is_left(caption, expected):
    vocabulary = Vocabulary([*RESERVED, "a", "cat", "on", "top", "of", "the"])
    assert vocabulary.text(stripped(vocabulary.encode(caption), vocabulary)) == expected


def test_cold_samples_are_the_greedy_ones_with_their_own_probabilities(tiny_network):
    network, batch = tiny_network()
    network.train(False)
    cold = sample(network, batch, 2, 6, temperature=1e-4)
    tokens, log_probabilities = (each.repeat_interleave(2, dim=0) for each in greedy(network, batch, 6))
    assert cold.tokens.equal(tokens) and not sample(network, batch, 2, 6).tokens.equal(tokens)
    torch.testing.assert_close(cold.log_probabilities, log_probabilities)


@pytest.mark.parametrize("drops_rows", [True, False])
def test_slack_adds_the_near_captions_and_keeps_the_best(tiny_network, drops_rows, monkeypatch):
    monkeypatch.setattr("captioner.decoding.search.drops_rows", lambda *_: drops_rows)
    network, batch = tiny_network(words=6, photos=len(CASES), sharpness=1)
    found = n_best(network, batch, 20, 8, CASES, slack=2)
    assert [own[0].tokens for own in found] == beam_search(network, batch, 20, 8, CASES)
    assert sum(map(len, found)) > 2 * len(CASES)
    for own, case in zip(found, CASES, strict=True):
        assert len({tuple(each.tokens) for each in own}) == len(own)
        assert all(meets(each.tokens, case) and own[0].score - 2 < each.score <= own[0].score for each in own)
