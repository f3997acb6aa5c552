"""Our packed and shared ways of running a model, against the model's own."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from captioner.decoding.captions import constraints_for, decode
from captioner.decoding.search import beam_search
from captioner.families.vlm.sentences import sentence
from captioner.features.encoder import RegionBatch
from synth.core.errors import UserError

pytestmark = pytest.mark.slow
CPU = torch.device("cpu")
CAPTIONS = ["a red bus on a road", "Two birds.", "a", "a cup near a <image> and a very long table"]


@pytest.fixture
def tiny(untrained, tiny_llava, device, photos):
    """The model, its regions, and a function that gives the base's own log-probabilities after some tokens."""
    model = untrained(tiny_llava, device, max_tokens=24)
    base = model.encoder.base(Path())
    plain = base.network(device, torch.float32)

    @torch.no_grad()
    def own(photo, tokens):
        logits = plain(**base.inputs([photos[photo]], tokens).to(device)).logits
        return logits[0, -len(tokens) - 1 :, : model.tokenizer.base_size].log_softmax(dim=1)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("synth.core.hardware.has_fast_bf16", lambda _: False)
        return model, model.encoder.extractor(device, Path()).regions(photos), own


def test_packed_captions_score_as_each_does_alone(tiny):
    model, regions, own = tiny
    places, end, stop = [2, 0, 2, 1], model.network.end, model.tokenizer.full_stop
    captions = [model.tokenizer.encode(text) for text in CAPTIONS]
    tokens = torch.tensor([[*ids, *[end] * (60 - len(ids))] for ids in captions])
    batch = RegionBatch.of(regions[:3]).to(model.device)
    scores = model.network.caption_scores(batch, places, tokens, (tokens != end).sum(dim=1) + 1)
    for score, photo, ids in zip(scores.tolist(), places, captions, strict=True):
        whole = [*ids, stop, end]
        assert score == pytest.approx(own(photo, whole)[range(len(whole)), whole].sum().item(), rel=1e-3)


@torch.no_grad()
def test_branching_rows_see_their_own_past_and_no_other(tiny):
    model, regions, own = tiny
    stepper, device = model.network.prefill(RegionBatch.of(regions).to(model.device)), model.device
    ordinary = torch.tensor(sorted(model.tokenizer.continuing), device=device)
    generator = torch.Generator().manual_seed(0)
    photos = torch.arange(len(regions), device=device)
    _, state = stepper.step(photos, torch.full_like(photos, model.network.end), stepper.start(photos))
    said = [[] for _ in regions]
    # The rows branch and die at random, so the memory both grows and loses photos.
    for rows in [12, 12, 9, 3, 2, *[6] * 14]:
        parents = torch.randint(len(said), (rows,), generator=generator).to(device)
        tokens = ordinary[torch.randint(len(ordinary), (rows,), generator=generator)]
        photos = photos[parents]
        said = [[*said[parent], token] for parent, token in zip(parents.tolist(), tokens.tolist(), strict=True)]
        logits, state = stepper.step(photos, tokens, state, parents)
        for row in (0, rows - 1):
            difference = logits[row, ordinary] - own(int(photos[row]), said[row])[-1, ordinary]
            assert difference.std() < 0.01
    assert len(photos.unique()) < len(regions)


def test_a_caption_does_not_depend_on_its_batch_or_on_dropping_rows(tiny, monkeypatch):
    model, regions, _ = tiny
    together = decode(model, regions)
    assert together == [decode(model, [each])[0] for each in regions]
    monkeypatch.setattr("captioner.decoding.search.drops_rows", lambda *_: False)
    assert together == decode(model, regions)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_one_copy_of_the_base_both_encodes_and_captions(untrained, tiny_llava, photos, precision, monkeypatch):
    model = untrained(tiny_llava, precision=precision)
    model.precision = precision
    apart = replace(model.encoder, loaded=None).at_precision(CPU, precision).extractor(CPU, Path()).regions(photos)
    captions = decode(model, apart)
    monkeypatch.setattr("captioner.families.vlm.base.Base.network", lambda *_: pytest.fail("It was loaded again."))
    shared = model.running_encoder.extractor(CPU, Path()).regions(photos)
    assert all((one == other).all() for one, other in zip(shared, apart, strict=True))
    assert decode(model, shared) == captions


def test_the_gradient_reaches_the_adapter_alone(tiny):
    model, regions, _ = tiny
    tokens = torch.tensor([[*model.tokenizer.encode("a bus"), model.network.end]])
    batch = RegionBatch.of(regions[:1]).to(model.device)
    model.network.log_likelihood(batch, tokens, torch.tensor([tokens.shape[1]])).backward()
    with_gradient = [name for name, each in model.network.lm.layers.named_parameters() if each.grad is not None]
    assert with_gradient
    assert all("lora_" in name for name in with_gradient)


@pytest.mark.parametrize("name", ["bus", "Søren", "R2-D2", "St. Bernard", "iPhone 15", "猫"])
def test_a_constraint_is_said_as_typed_and_as_whole_words(tiny, name):
    model, regions, _ = tiny
    wanted = tuple(constraints_for({name: [name]}, model.tokenizer).values())
    for ids in decode(model, regions, [wanted] * len(regions)):
        said = "x" + model.encoder.base(Path()).processor.tokenizer.decode(ids)
        assert re.search(rf" {re.escape(name)}(?![^\W_])", said)


def test_bus_is_not_met_by_business(tiny):
    model, regions, _ = tiny
    tokenizer, batch = model.tokenizer, RegionBatch.of(regions[:1]).to(model.device)
    [(bus,)], [business] = tokenizer.spellings("bus"), tokenizer.spellings("business")
    assert business[0] == bus
    script = [*tokenizer.encode("A"), *business, model.network.end]

    class Scripted:
        """Says "A business", and is indifferent to all else."""

        end = model.network.end

        def prefill(self, *_, **__):
            return self

        def start(self, photos):
            return 0

        def select(self, state, rows):
            return state

        def step(self, photos, tokens, state, parents):
            logits = torch.zeros(len(photos), tokenizer.base_size, device=model.device)
            logits[:, script[min(state, len(script) - 1)]] = 20
            return logits, state + 1

    def said(**options):
        return tokenizer.text(beam_search(Scripted(), batch, 2, 12, [(((bus,),),)], **options)[0])

    assert said() == "A business."
    assert re.search(r" bus\b", said(continuing=tokenizer.continuing))


def test_a_caption_that_runs_into_the_limit_ends_where_it_best_could():
    class Rambling:
        """Never wants to end, but comes closest after two tokens."""

        end = 0
        prefill = start = lambda self, *_, **__: self
        steps = 0

        def select(self, state, rows):
            return state

        def step(self, photos, tokens, state, parents):
            self.steps += 1
            return torch.tensor([[-1.0 if self.steps == 3 else -9.0, 3, 0, 0]]).repeat(len(photos), 1), state

    batch = RegionBatch(torch.zeros(1, 1, 1), torch.ones(1, 1, dtype=torch.bool))
    assert beam_search(Rambling(), batch, 1, 6) == [[1] * 6]
    assert beam_search(Rambling(), batch, 1, 6, never_cut=True) == [[1, 1]]


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        (" a dog on a couch", "A dog on a couch."),
        ("The image shows a dog,", "A dog."),
        ("In this picture we can see two dogs", "Two dogs."),
        ("In the photo, a dog sleeps", "A dog sleeps."),
        ("The picture hangs on a wall", "The picture hangs on a wall."),
        ("iPhone 15 on a\ndesk", "iPhone 15 on a desk."),
        ("écoliers with Søren Jr.", "Écoliers with Søren Jr."),
        ("", ""),
    ],
)
def test_captions_read_as_sentences(said, shown):
    assert sentence(said) == shown


def test_special_tokens_in_a_caption_stay_text(smol):
    text = "A sign that says <image> and <end_of_utterance>"
    ids = smol.tokenizer.encode(text)
    assert set(ids).isdisjoint(smol.tokenizer.banned)
    assert smol.tokenizer.text(ids) == text + "."


def test_a_model_that_cannot_work_is_refused_by_name(untrained, tiny_qwen, tiny_llava):
    with pytest.raises(UserError, match=r"cannot tune 'facebook/dinov2-small': it is a dinov2 model.*vlm.model"):
        untrained("facebook/dinov2-small")
    with pytest.raises(UserError, match=rf"cannot tune '{tiny_qwen}': a qwen2_vl model gives other results"):
        untrained(tiny_qwen)
    with pytest.raises(UserError, match=r"no layer 'qkv'.*vlm.layers.*q_proj"):
        untrained(tiny_llava, layers=["qkv"])


def test_an_answer_to_a_prompt_is_left_as_the_model_wrote_it(untrained, tiny_llava):
    model, answer = untrained(tiny_llava), "The bus is on the left side of the image"
    model.answer_freely("Where is the bus?")
    assert model.tokenizer.text(model.tokenizer.encode(answer)) == answer
