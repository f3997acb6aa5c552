"""The automaton that constrained beam search walks.

A constraint is met by any of its forms, and a form is a sequence of words. A state is the set of constraints met so
far, with the longest ending of the caption that begins a form still needed. For ("hot dog",):

    nothing --hot--> "hot" --dog--> met
                     "hot" --hot--> "hot"      so "hot hot dog" is accepted

Only the words of the forms get a column in the table. Any other word keeps what is met and forgets the ending.

With subword tokens, a form is met only once its last word has ended: by a token that does not continue
it, or by the caption's end. So "bus" is not met by "business".
"""

from dataclasses import dataclass
from functools import lru_cache

from synth.core.errors import UserError

Form = tuple[int, ...]
Constraint = tuple[Form, ...]

MAX_CONSTRAINTS = 10
# The states double with each constraint. Past this many, or with subwords, states as far from the goal share a beam.
MAX_SEPARATE_BEAMS = 32


@dataclass(frozen=True)
class Automaton:
    """State 0 is the start."""

    words: tuple[int, ...]
    following: list[list[int]]  # [state][column of `words`]; the last column is for every other word
    words_needed: list[int]  # the fewest more words that meet every constraint; 0 in the accepting state
    beam: list[int]  # the beam that each state's captions compete in
    at_word_end: list[bool]  # whether a form has just been spelt, so that no other token may continue it


@lru_cache(maxsize=256)
def build_automaton(constraints: tuple[Constraint, ...], continuing: frozenset[int] = frozenset()) -> Automaton:
    if len(constraints) > MAX_CONSTRAINTS:
        raise UserError(f"A caption can have at most {MAX_CONSTRAINTS} constraints, and {len(constraints)} were given.")
    words = tuple(sorted({word for forms in constraints for form in forms for word in form}))
    beginnings = [{form[:size] for form in forms for size in range(1, len(form) + 1)} for forms in constraints]

    def still_unmet(unmet: tuple[int, ...], ending: Form) -> tuple[int, ...]:
        endings = [ending[start:] for start in range(len(ending))]
        return tuple(number for number in unmet if not any(end in constraints[number] for end in endings))

    def after(unmet: tuple[int, ...], ending: Form, word: int) -> tuple[tuple[int, ...], Form]:
        longer = (*ending, word)
        if word not in continuing:
            unmet = still_unmet(unmet, ending if continuing else longer)
        endings = (longer[start:] for start in range(len(longer)))
        return unmet, next((end for end in endings if any(end in beginnings[number] for number in unmet)), ())

    states: list[tuple[tuple[int, ...], Form]] = [(tuple(range(len(constraints))), ())]
    numbers = {states[0]: 0}
    following = []
    for unmet, ending in states:  # grows as states are found
        targets = [*(after(unmet, ending, word) for word in words), (still_unmet(unmet, ending), ())]
        for target in targets:
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
        following.append([numbers[target] for target in targets])

    needed = _distances(following, [number for state, number in numbers.items() if not still_unmet(*state)])
    beam = needed if continuing or len(states) > MAX_SEPARATE_BEAMS else list(range(len(states)))
    return Automaton(words, following, needed, beam, [still_unmet(*state) != state[0] for state in states])


def _distances(following: list[list[int]], goals: list[int]) -> list[int]:
    sources: list[set[int]] = [set() for _ in following]
    for state, targets in enumerate(following):
        for target in targets:
            sources[target].add(state)
    distances, queue = dict.fromkeys(goals, 0), list(goals)
    for state in queue:
        for source in sources[state] - distances.keys():
            distances[source] = distances[state] + 1
            queue.append(source)
    return [distances[state] for state in range(len(following))]
