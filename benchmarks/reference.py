"""Up-Down written the plain way, as public code has it. Tests compare results with it, and benchmarks time.

One `nn.LSTMCell` call a step, fp32, and batches padded to their longest caption. Sampling and constrained beam search
repeat a photo's regions for each of its rows, and the search has a dense transition table. Like the public code, it
projects the regions once and not at every step.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from captioner.decoding.constraints import Constraint, build_automaton
from captioner.decoding.sampling import draw_words
from captioner.families.updown.network import UpDown
from captioner.families.updown.vocabulary import BOUNDARY, UNKNOWN
from captioner.features.encoder import RegionBatch


def cell_layout(parts: dict[str, Tensor]) -> dict[str, Tensor]:
    """Rearrange UpDown's weights, or their gradients, by the reference's names."""
    hidden = parts["query.weight"].shape[1]
    attention_own, attention_other = parts["attention_states.weight"].split(hidden, dim=1)
    language_other, language_own = parts["language_states.weight"].split(hidden, dim=1)
    attention_inputs = [parts["attention_word.weight"], parts["attention_mean.weight"], attention_other]
    return {
        "attention.weight_ih": torch.cat(attention_inputs, dim=1),
        "attention.weight_hh": attention_own,
        "attention.bias_ih": parts["attention_mean.bias"],
        "language.weight_ih": torch.cat([parts["language_looked.weight"], language_other], dim=1),
        "language.weight_hh": language_own,
        "language.bias_ih": parts["language_states.bias"],
        **{name: tensor for name, tensor in parts.items() if not name.startswith(("attention", "language"))},
    }


class Reference(nn.Module):
    def __init__(self, fast: UpDown) -> None:
        super().__init__()
        hidden, attention = fast.settings.hidden, fast.settings.attention
        regions, words = fast.region_width, fast.vectors.shape[1]
        self.register_buffer("vectors", fast.vectors.clone())
        self.attention = nn.LSTMCell(words + regions + hidden, hidden)
        self.language = nn.LSTMCell(regions + hidden, hidden)
        self.key = nn.Linear(regions, attention, bias=False)
        self.query = nn.Linear(hidden, attention, bias=False)
        self.relevance = nn.Linear(attention, 1, bias=False)
        self.output = nn.Linear(hidden, words)
        second_biases = {f"{cell}.bias_hh": torch.zeros(4 * hidden) for cell in ("attention", "language")}
        self.load_state_dict({**cell_layout(fast.state_dict()), **second_biases})
        self.to(fast.vectors.device)

    def read(self, batch: RegionBatch, repeats: int = 1) -> tuple[tuple[Tensor, ...], tuple[Tensor, ...]]:
        regions, mask = (part.repeat_interleave(repeats, dim=0) for part in (batch.regions.float(), batch.mask))
        mean = (regions * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        state = (regions.new_zeros(len(regions), self.attention.hidden_size),) * 4
        return (regions, mask, mean, self.key(regions)), state

    def step(self, photo: tuple[Tensor, ...], words: Tensor, state: tuple[Tensor, ...]) -> tuple[Tensor, tuple]:
        regions, mask, mean, keys = photo
        attention = self.attention(torch.cat([self.vectors[words], mean, state[2]], dim=1), state[:2])
        relevance = self.relevance(torch.tanh(keys + self.query(attention[0])[:, None]))[..., 0]
        weights = relevance.masked_fill(~mask, -torch.inf).softmax(dim=1)
        looked = (weights[..., None] * regions).sum(dim=1)
        language = self.language(torch.cat([looked, attention[0]], dim=1), state[2:])
        return torch.tanh(self.output(language[0])) @ self.vectors.T, (*attention, *language)

    def sayable(self, logits: Tensor) -> Tensor:
        return logits.index_fill(1, torch.tensor([UNKNOWN], device=logits.device), -torch.inf).log_softmax(dim=1)

    def log_likelihood(self, batch: RegionBatch, tokens: Tensor, lengths: Tensor) -> Tensor:
        photo, state = self.read(batch)
        longest, tokens, lengths = int(lengths.max()), tokens.to(self.vectors.device), lengths.to(self.vectors.device)
        words, total = torch.full_like(lengths, BOUNDARY), 0
        for time in range(longest):
            logits, state = self.step(photo, words, state)
            words = tokens[:, time]
            total = total - (nn.functional.cross_entropy(logits, words, reduction="none") * (time < lengths)).sum()
        return total

    def sample(self, batch: RegionBatch, per_photo: int, max_words: int) -> tuple[Tensor, Tensor]:
        photo, state = self.read(batch, per_photo)
        rows, device = len(state[0]), self.vectors.device
        draws = torch.rand(max_words, rows, device=device)
        tokens = torch.full((rows, max_words), BOUNDARY, device=device)
        words, running, sums = tokens[:, 0].clone(), torch.ones(rows, dtype=torch.bool, device=device), 0
        for time in range(max_words):
            logits, state = self.step(photo, words, state)
            scores = self.sayable(logits)
            tokens[:, time] = words = draw_words(scores.detach(), draws[time]).where(running, BOUNDARY)
            sums = sums + scores.gather(1, words[:, None])[:, 0] * running
            running = words != BOUNDARY
            if not running.any():
                break
        return tokens, sums

    @torch.no_grad()
    def search(
        self, batch: RegionBatch, width: int, max_words: int, constraints: Sequence[tuple[Constraint, ...]]
    ) -> list[list[int]]:
        """It stops as soon as no photo's result can change, which is earlier than the public code does."""
        device, size, photos = self.vectors.device, len(self.vectors), len(constraints)
        automata = [build_automaton(each) for each in constraints]
        states = max(len(automaton.following) for automaton in automata)
        leads = torch.zeros(photos, states, states, size, dtype=torch.bool)  # [photo, from, to, word]
        needed = torch.zeros(photos, states, dtype=torch.long)
        for number, automaton in enumerate(automata):
            needed[number, : len(automaton.following)] = torch.tensor(automaton.words_needed)
            for origin, row in enumerate(automaton.following):
                targets = torch.full((size,), row[-1])
                targets[list(automaton.words)] = torch.tensor(row[:-1], dtype=torch.long)
                leads[number, origin, targets, torch.arange(size)] = True
        leads, needed = leads.to(device), needed.to(device)

        photo, state = self.read(batch, states * width)
        scores = torch.full((photos, states, width), -torch.inf, device=device)
        scores[:, 0, 0] = 0
        said = torch.full((photos * states * width, 1), BOUNDARY, device=device)
        first_rows = torch.arange(photos, device=device)[:, None, None] * states * width
        ends = torch.arange(size, device=device) == BOUNDARY
        best, best_scores = [[] for _ in range(photos)], torch.full((photos,), -torch.inf, device=device)
        for length in range(max_words + 1):
            logits, state = self.step(photo, said[:, -1], state)
            totals = scores[..., None] + self.sayable(logits).view(photos, states, width, size)
            kept = []
            for target in range(states):
                in_time = torch.where(ends, needed[:, target, None] == 0, needed[:, target, None] < max_words - length)
                allowed = leads[:, :, target] & in_time[:, None]
                kept.append(totals.masked_fill(~allowed[:, :, None], -torch.inf).flatten(1).topk(width))
            scores, choices = (torch.stack(part, dim=1) for part in zip(*kept, strict=True))
            parents = (first_rows + choices // size).flatten()
            said = torch.cat([said[parents], (choices % size).view(-1, 1)], dim=1)
            state = tuple(part[parents] for part in state)

            ended = choices % size == BOUNDARY
            top, places = scores.masked_fill(~ended, -torch.inf).flatten(1).max(dim=1)
            for number in (top > best_scores).nonzero()[:, 0].tolist():
                best[number] = said[number * states * width + places[number], 1:-1].tolist()
            best_scores, scores = best_scores.maximum(top), scores.masked_fill(ended, -torch.inf)
            if (scores.flatten(1).max(dim=1).values <= best_scores).all():
                break
        return best
