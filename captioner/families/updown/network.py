"""The Up-Down captioner (Anderson et al. 2018), with frozen word vectors tied at both ends.

An attention LSTM reads the last word, the mean region and the language LSTM's state, and chooses where to look. The
language LSTM reads the attended regions, and a tanh projection of its state is scored against every word's vector.

Each LSTM's weight is held in parts, by input, so that what does not change with time is multiplied only once.
"""

from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

from captioner.families.updown.settings import ModelSettings
from captioner.families.updown.taped_linear import TapedLinear
from captioner.families.updown.vocabulary import BOUNDARY, UNKNOWN
from captioner.features.encoder import RegionBatch
from synth.core.hardware import can_drop_rows, in_blocks, to_device

State = tuple[Tensor, ...]


class UpDown(nn.Module):
    end = BOUNDARY
    vectors: Tensor  # (vocabulary, vector width)

    def __init__(self, settings: ModelSettings, region_width: int, vectors: Tensor) -> None:
        super().__init__()
        self.settings, self.region_width = settings, region_width
        self.compute_dtype = torch.float32
        self.register_buffer("vectors", vectors)
        hidden, gates = settings.hidden, 4 * settings.hidden
        self.attention_word = nn.Linear(vectors.shape[1], gates, bias=False)
        self.attention_mean = nn.Linear(region_width, gates)
        self.attention_states = nn.Linear(2 * hidden, gates, bias=False)
        self.language_looked = nn.Linear(region_width, gates, bias=False)
        self.language_states = nn.Linear(2 * hidden, gates)
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -(hidden**-0.5), hidden**-0.5)  # as in nn.LSTMCell
        self.key = nn.Linear(region_width, settings.attention, bias=False)
        self.query = nn.Linear(hidden, settings.attention, bias=False)
        self.relevance = nn.Linear(settings.attention, 1, bias=False)
        self.output = nn.Linear(hidden, vectors.shape[1])

    def prefill(self, batch: RegionBatch, expected_steps: int = 0) -> "UpDownStepDecoder":
        return UpDownStepDecoder(self, batch, expected_steps)

    def log_likelihood(self, batch: RegionBatch, tokens: Tensor, lengths: Tensor) -> Tensor:
        # Longest first, as in a packed sequence: the unfinished rows are then a prefix, known without a GPU sync.
        lengths, order = lengths.sort(descending=True, stable=True)
        running = torch.arange(int(lengths[0]))[:, None] < lengths  # (time, rows)
        counts = running.sum(dim=1).tolist()
        targets = tokens[order, : len(running)].T
        previous = functional.pad(targets[:-1], (0, 0, 1, 0), value=BOUNDARY)
        order, previous, targets = (
            to_device(tensor, self.vectors.device) for tensor in (order, previous[running], targets[running])
        )  # the last two are (all words,), time-major

        stepper = self.prefill(batch)
        state = stepper.start(order)
        outputs = []
        for count, word_gates in zip(counts, stepper.word_gates(previous).split(counts), strict=True):
            state = stepper.advance(order[:count], word_gates, tuple(part[:count] for part in state))
            outputs.append(state[2])
        return -functional.cross_entropy(stepper.logits(torch.cat(outputs)).float(), targets, reduction="sum")

    def drop(self, values: Tensor) -> Tensor:
        return functional.dropout(values, self.settings.dropout, self.training)


class UpDownStepDecoder:
    """The state is (attention output, attention cell, language output, language cell)."""

    def __init__(self, model: UpDown, batch: RegionBatch, expected_steps: int) -> None:
        self.model, dtype = model, model.compute_dtype
        regions = batch.regions.float()
        if model.settings.normalize_regions:
            regions = functional.layer_norm(regions, regions.shape[-1:])
        regions = model.drop(regions)
        photos, per_photo, _ = regions.shape
        shares = batch.mask / batch.mask.sum(dim=1, keepdim=True)
        mean = torch.bmm(shares[:, None], regions)[:, 0]
        lowered = regions.to(dtype)

        self.mean_gates = functional.linear(mean.to(dtype), model.attention_mean.weight.to(dtype))
        self.mean_gates = self.mean_gates + model.attention_mean.bias
        self.keys = functional.linear(lowered, model.key.weight.to(dtype))  # (photos, regions, attention)
        self.padding = shares.new_zeros(shares.shape).masked_fill_(~batch.mask, -torch.inf)
        self.region_rows = torch.arange(photos * per_photo, device=regions.device).view(photos, per_photo)
        self.relevance = model.relevance.weight[0].to(dtype)
        self.vectors = model.vectors.to(dtype)
        self.attention_word = TapedLinear(model.attention_word.weight, dtype)
        self.attention_states = TapedLinear(model.attention_states.weight, dtype)
        self.query = TapedLinear(model.query.weight, dtype)
        self.language_states = TapedLinear(model.language_states.weight, dtype)
        self.output = TapedLinear(model.output.weight, dtype)

        # Projecting each region once equals projecting each step's weighted mean, and is cheaper with many steps.
        self.language_looked: TapedLinear | None = None
        if expected_steps > per_photo and not torch.is_grad_enabled():
            regions = functional.linear(lowered, model.language_looked.weight.to(dtype)).float()
        else:
            self.language_looked = TapedLinear(model.language_looked.weight, dtype)
        self.values = regions.flatten(0, 1)

    def start(self, photos: Tensor) -> State:
        return (self.values.new_zeros(len(photos), self.model.settings.hidden),) * 4

    def select(self, state: State, rows: Tensor) -> State:
        return tuple(part.index_select(0, rows) for part in state)

    def step(self, photos: Tensor, tokens: Tensor, state: State, parents: Tensor | None = None) -> tuple[Tensor, State]:
        if parents is None:
            state = self.advance(photos, self.word_gates(tokens), state)
        else:
            state = self.branch(photos, tokens, state, parents)
        logits = self.logits(state[2])
        with torch.no_grad():  # a word of probability zero gets no gradient, so autograd need not know
            logits[:, UNKNOWN] = -torch.inf
        return logits, state

    def word_gates(self, words: Tensor) -> Tensor:
        return self.attention_word(self.model.drop(self.vectors[words]))

    def advance(self, photos: Tensor, word_gates: Tensor, state: State) -> State:
        attention, attention_cell, language, language_cell = state
        gates = self.mean_gates.index_select(0, photos).add_(word_gates)
        gates = gates.add_(self.attention_states(torch.cat([attention, language], dim=1)))
        attention, attention_cell = _lstm(gates, attention_cell)
        gates = self.language_states(torch.cat([attention, language], dim=1)) + self.model.language_states.bias
        return attention, attention_cell, *_lstm(gates.add_(self.attend(photos, attention)), language_cell)

    def branch(self, photos: Tensor, words: Tensor, state: State, parents: Tensor) -> State:
        """As `advance`, without gradients. What depends only on a parent, or only on a word, is multiplied once."""
        attention, attention_cell, language, language_cell = state
        from_attention, from_language = self.language_halves
        if can_drop_rows(words.device):
            words, word_rows = words.unique(return_inverse=True)
        else:
            word_rows = torch.arange(len(words), device=words.device)
        by_word, by_parent = self.word_gates(words), self.attention_states(torch.cat([attention, language], dim=1))
        inherited = functional.linear(language.to(from_language.dtype), from_language)

        def attention_lstm(photos: Tensor, word_rows: Tensor, parents: Tensor) -> State:
            gates = self.mean_gates.index_select(0, photos).add_(by_word.index_select(0, word_rows))
            return _lstm(gates.add_(by_parent.index_select(0, parents)), attention_cell.index_select(0, parents))

        def language_lstm(parents: Tensor, context: Tensor, attended: Tensor) -> State:
            gates = inherited.index_select(0, parents) + self.model.language_states.bias
            return _lstm(gates.add_(context).add_(attended), language_cell.index_select(0, parents))

        gate_count = inherited.shape[1]
        first = in_blocks(attention_lstm, gate_count, photos, word_rows, parents)
        attended = functional.linear(first[0].to(from_attention.dtype), from_attention)
        return *first, *in_blocks(language_lstm, gate_count, parents, self.attend(photos, first[0]), attended)

    @cached_property
    def language_halves(self) -> list[Tensor]:
        return [half.contiguous() for half in self.language_states.weight.chunk(2, dim=1)]

    def attend(self, photos: Tensor, attention: Tensor) -> Tensor:
        """What the regions that each row attends to add to the language LSTM's gates."""
        (relevance,) = in_blocks(self.attention_scores, self.keys[0].numel(), photos, self.query(attention))
        weights = (relevance + self.padding[photos]).softmax(dim=1)  # (rows, regions)
        # A weighted sum that reads each photo's regions in place, however many rows share them.
        context = functional.embedding_bag(
            self.region_rows[photos], self.values, mode="sum", per_sample_weights=weights
        )
        return context if self.language_looked is None else self.language_looked(context)

    def attention_scores(self, photos: Tensor, queries: Tensor) -> tuple[Tensor]:
        return (self.keys.index_select(0, photos).add_(queries[:, None]).tanh_() @ self.relevance,)

    def logits(self, language: Tensor) -> Tensor:
        projected = (self.output(self.model.drop(language)) + self.model.output.bias).tanh()
        return functional.linear(projected.to(self.vectors.dtype), self.vectors)


def _lstm(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=1)
    cell = torch.addcmul(forget_gate.sigmoid() * cell, input_gate.sigmoid(), candidate.tanh())
    return output_gate.sigmoid() * cell.tanh(), cell
