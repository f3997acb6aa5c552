"""The automaton that constrained beam search walks.

A constraint is met by any of its forms, and a form is a sequence of words. A state is the set of constraints met so
far, with the longest ending of the caption that begins a form still needed. For ("hot dog",):

    nothing --hot--> "hot" --dog--> met
                     "hot" --hot--> "hot"      so "hot hot dog" is accepted

Only the words of the forms get a column in the table. Any other word keeps what is met and forgets the ending.
"""

from dataclasses import dataclass
from functools import lru_cache

from synth.core.errors import UserError

Form = tuple[int, ...]
Constraint = tuple[Form, ...]

MAX_CONSTRAINTS = 10
# The states double with each constraint. Past this many, those that have come equally far share a beam.
MAX_SEPARATE_BEAMS = 32


@dataclass(frozen=True)
class Automaton:
    """State 0 is the start."""

    words: tuple[int, ...]
    following: list[list[int]]  # [state][column of `words`]; the last column is for every other word
    words_needed: list[int]  # the fewest more words that meet every constraint; 0 in the accepting state
    beam: list[int]  # the beam that each state's captions compete in


@lru_cache(maxsize=256)
def build_automaton(constraints: tuple[Constraint, ...]) -> Automaton:
    if len(constraints) > MAX_CONSTRAINTS:
        raise UserError(f"A caption can have at most {MAX_CONSTRAINTS} constraints, and {len(constraints)} were given.")
    words = tuple(sorted({word for forms in constraints for form in forms for word in form}))
    beginnings = [{form[:size] for form in forms for size in range(1, len(form))} for forms in constraints]

    def after(unmet: tuple[int, ...], ending: Form) -> tuple[tuple[int, ...], Form]:
        endings = [ending[start:] for start in range(len(ending))]
        unmet = tuple(number for number in unmet if not any(end in constraints[number] for end in endings))
        return unmet, next((end for end in endings if any(end in beginnings[number] for number in unmet)), ())

    states: list[tuple[tuple[int, ...], Form]] = [(tuple(range(len(constraints))), ())]
    numbers = {states[0]: 0}
    following = []
    for unmet, ending in states:  # grows as states are found
        targets = [*(after(unmet, (*ending, word)) for word in words), (unmet, ())]
        for target in targets:
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
        following.append([numbers[target] for target in targets])

    needed = _distances(following, numbers[(), ()])
    beam = list(range(len(states))) if len(states) <= MAX_SEPARATE_BEAMS else needed
    return Automaton(words, following, needed, beam)


def _distances(following: list[list[int]], goal: int) -> list[int]:
    sources: list[set[int]] = [set() for _ in following]
    for state, targets in enumerate(following):
        for target in targets:
            sources[target].add(state)
    distances, queue = {goal: 0}, [goal]
    for state in queue:
        for source in sources[state] - distances.keys():
            distances[source] = distances[state] + 1
            queue.append(source)
    return [distances[state] for state in range(len(following))]
