"""Training and search against the plain reference, at the paper's sizes, on the best device at hand.

    python -m benchmarks.training_speed [xe] [scst] [cbs] [--repeats 3] [--device cpu]

A training step is all of it: forward, reward, backward, clipping and the update. Photos and words are random. Caption
lengths matter, so the weights are random but for one unit that counts words and ends captions at COCO-like lengths.
"""

import argparse
import statistics
from collections.abc import Callable

import numpy as np
import torch
from pycocoevalcap.cider.cider_scorer import CiderScorer
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.reference import Reference
from benchmarks.timing import seconds
from captioner.decoding.search import beam_search
from captioner.families.updown.network import UpDown
from captioner.families.updown.settings import ModelSettings
from captioner.families.updown.vocabulary import BOUNDARY, Vocabulary
from captioner.features.store import FeatureTable
from captioner.settings import TrainSettings
from captioner.training.mixture import Mixture
from captioner.training.objectives import Batch, CrossEntropy, SelfCritical, TokenizedCaption
from captioner.training.reward import Reward, Target
from captioner.training.update import new_optimizer, update
from synth.core.devices import choose_device
from synth.core.hardware import has_fast_bf16
from synth.words.naming import NameMatcher

BATCH, REGIONS, REGION_WIDTH, WORDS, VECTOR_WIDTH = 100, 36, 2048, 10_000, 300
MAX_WORDS, SAMPLES, BEAM = 20, 5, 5
MODEL = ModelSettings(hidden=1200, attention=768)
TRAIN = TrainSettings(optimizer="sgd", weight_decay=0.001, save_every=1000)
RATE = 1e-9  # every timed step sees the same caption lengths
NOVEL = {f"object {number}": ((100 + 2 * number,), (101 + 2 * number,)) for number in range(8)}
VOCABULARY = Vocabulary([f"w{number}" for number in range(WORDS)])
NAMES = NameMatcher({name: [VOCABULARY.text(form) for form in forms] for name, forms in NOVEL.items()})
TARGETS = {"xe": (2, 5), "scst": (2, 4), "cbs": (3, 8)}  # in fp32 and in bf16


def caption_lengths(generator: np.random.Generator, count: int) -> np.ndarray:
    """At least 8 words, with a mean of 10.5 and a deviation of 2.4."""
    return np.minimum(8 + generator.negative_binomial(2, 2 / 4.5, count), MAX_WORDS)


def random_photos(generator: np.random.Generator, count: int, width: int) -> FeatureTable:
    regions = generator.random((count, REGIONS, width), dtype=np.float32) - 0.5
    regions[:, :, 0] = 1 / (caption_lengths(generator, count)[:, None] + 0.5)  # the pace of the counting unit
    places = np.array([(0, photo * REGIONS, REGIONS) for photo in range(count)])
    return FeatureTable([regions.reshape(-1, width).astype(np.float16)], places)


@torch.no_grad()
def network_that_stops(model: ModelSettings = MODEL, region_width: int = REGION_WIDTH, words: int = WORDS) -> UpDown:
    torch.manual_seed(0)
    vectors = torch.randn(words, VECTOR_WIDTH) * 0.3
    vectors[:, 0], vectors[BOUNDARY] = 0, 0
    vectors[BOUNDARY, 0] = 40
    network = UpDown(model, region_width, vectors)
    network.output.weight *= 20  # peaked choices, as a trained model has
    # Language unit 0 keeps its gates open and adds its pace, so that its cell passes 0.5 at the photo's length.
    gates = torch.arange(4) * model.hidden
    network.language_states.weight[gates] = network.language_looked.weight[gates] = 0
    network.language_states.bias[gates] = torch.tensor([12.0, 12, 0, 12])
    network.language_looked.weight[gates[2], 0] = 0.5
    network.output.weight[0], network.output.weight[0, 0] = 0, 30
    network.output.bias[0] = -30 * np.tanh(0.5) + 0.3
    return network


class PlainSelfCritical:
    """The same loss by the reference and pycocoevalcap, with its document frequencies counted beforehand."""

    def __init__(self, fast: SelfCritical) -> None:
        self.fast = fast
        self.references = [[f"{caption} end" for caption in target.captions] for target in fast.targets]
        corpus = CiderScorer()
        for references in self.references:
            corpus += (None, references)
        corpus.compute_doc_freq()
        self.frequencies = corpus.document_frequency

    def loss(self, reference: Reference, batch: Batch) -> tuple[torch.Tensor, dict]:
        tokens, log_probabilities = reference.sample(batch.regions, SAMPLES, MAX_WORDS)
        places, scorer = batch.targets.numpy().repeat(SAMPLES), CiderScorer()
        captions = [VOCABULARY.text(filter(None, row)) for row in tokens.tolist()]
        for place, caption in zip(places, captions, strict=True):
            scorer += (f"{caption} end", self.references[place])
        scorer.document_frequency = self.frequencies
        rewards = np.array(scorer.compute_cider()) + self.fast.reward.naming(places, captions)
        rewards = rewards.reshape(-1, SAMPLES)
        advantages = (rewards - rewards.mean(axis=1, keepdims=True)) * SAMPLES / (SAMPLES - 1)
        return -(torch.from_numpy(advantages).flatten().to(log_probabilities) * log_probabilities).mean(), {}


def training_step(network: torch.nn.Module, objective: object, batch: Batch) -> Callable[[], object]:
    optimizer = new_optimizer(network, TRAIN)
    return lambda: update(network, optimizer, objective, batch, RATE, TRAIN.gradient_norm)


def workloads(fast: UpDown, device: torch.device, batch: int = BATCH) -> dict[str, tuple[Callable, Callable]]:
    """Each kind of work, by the reference and by psnoc."""
    reference, generator = Reference(fast), np.random.default_rng(0)
    photos = random_photos(generator, batch, fast.region_width)
    captions = [
        generator.integers(2, len(fast.vectors), length).tolist() for length in caption_lengths(generator, 5 * batch)
    ]
    examples = [TokenizedCaption(row, captions[row]) for row in range(batch)]
    entropy = CrossEntropy(photos, Mixture(examples, [], None, batch, [0]), MAX_WORDS, BOUNDARY)
    targets = [Target(row, [*map(VOCABULARY.text, captions[row::batch])]) for row in range(batch)]
    places = Mixture(range(batch), [], None, batch, [0])
    reward = Reward(targets, targets, NAMES, 1)
    critic = SelfCritical(photos, targets, places, reward, VOCABULARY, MAX_WORDS, SAMPLES, 1)
    entropy_batch, critic_batch = (Batch(b.regions.to(device), b.targets) for b in (entropy.batch(0), critic.batch(0)))

    work = {
        "xe": (training_step(reference, entropy, entropy_batch), training_step(fast, entropy, entropy_batch)),
        "scst": (
            training_step(reference, PlainSelfCritical(critic), critic_batch),
            training_step(fast, critic, critic_batch),
        ),
    }
    for count in (1, 2):
        constraints = [tuple(NOVEL.values())[:count]] * batch
        work[f"cbs, {count} constraint{'s' * (count - 1)}"] = (
            lambda wanted=constraints: reference.search(critic_batch.regions, BEAM, MAX_WORDS, wanted),
            lambda wanted=constraints: beam_search(fast, critic_batch.regions, BEAM, MAX_WORDS, wanted),
        )
    return work


def operations(work: Callable[[], object]) -> int:
    """Counts the matrix products' operations. It is also the warm-up."""
    with FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops()


def product_peak(device: torch.device, dtype: torch.dtype) -> float:
    size = 8192 if device.type == "cuda" else 2048
    square = torch.randn(size, size, device=device).to(dtype)
    return 2 * size**3 / min(seconds(lambda: square @ square, device) for _ in range(6))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("only", nargs="*", default=list(TARGETS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--device")
    options = parser.parse_args()
    device = choose_device(options.device)
    dtypes = [torch.float32, torch.bfloat16] if has_fast_bf16(device) else [torch.float32]
    peaks = {dtype: product_peak(device, dtype) for dtype in dtypes}
    name = torch.cuda.get_device_name() if device.type == "cuda" else f"CPU, {torch.get_num_threads()} threads"
    print(f"{name}. Matrix-product peak: {', '.join(f'{p / 1e9:,.0f} GFLOPS in {d}' for d, p in peaks.items())}.")

    fast = network_that_stops().to(device)
    for title, (plain, quick) in workloads(fast, device).items():
        if (kind := title.split(",")[0]) not in options.only:
            continue
        counts, times = {"reference": operations(plain)}, {"reference": [], **{dtype: [] for dtype in dtypes}}
        for fast.compute_dtype in dtypes:
            counts[fast.compute_dtype] = operations(quick)
        for _ in range(options.repeats):  # in turns, so that a change in the machine's speed hits both
            times["reference"].append(seconds(plain, device))
            for fast.compute_dtype in dtypes:
                times[fast.compute_dtype].append(seconds(quick, device))
        medians = {way: statistics.median(each) for way, each in times.items()}
        print(title)
        for way, target in zip(medians, (None, *TARGETS[kind]), strict=False):
            share = counts[way] / medians[way] / peaks.get(way, peaks[torch.float32])
            gain = f", {medians['reference'] / medians[way]:.2f}× the reference (target {target}×)" if target else ""
            print(f"  {way!s:15} {1000 * medians[way]:9,.1f} ms, {share:.0%} of the peak{gain}", flush=True)


if __name__ == "__main__":
    main()
