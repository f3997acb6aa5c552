"""Regular English, for names that the lexicon does not list."""

import re

_IRREGULAR = {
    "calf": "calves",
    "child": "children",
    "deer": "deer",
    "foot": "feet",
    "goose": "geese",
    "knife": "knives",
    "leaf": "leaves",
    "loaf": "loaves",
    "man": "men",
    "moose": "moose",
    "mouse": "mice",
    "ox": "oxen",
    "potato": "potatoes",
    "scarf": "scarves",
    "sheep": "sheep",
    "shelf": "shelves",
    "tomato": "tomatoes",
    "tooth": "teeth",
    "wolf": "wolves",
    "woman": "women",
}
_SINGULAR_IN_S = re.compile(
    r"[sx]is$|^(?:atlas|bias|canvas|chaos|christmas|clematis|cosmos|ibis|iris|lens|mantis|pancreas|pelvis|rhinoceros"
    r"|tennis|thermos|trellis)$"
)
_SINGULAR_IN_IE = re.compile(r"^[pt]ies$|(?:cook|brown|vegg|smooth|hood|bean|mov|neckt)ies$")
_MASS_NOUN = re.compile(
    r"\b(?:asparagus|basil|bread|broccoli|celery|chard|choy|cilantro|coal|(?:pop)?corn|(?:water)?cress|cutlery|dill|fennel"
    r"|firewood|furniture|garlic|ginger|gravel|hay|horseradish|jewelry|kale|lemongrass|luggage|mint|okra|parsley|pasta"
    r"|pottery|rhubarb|rice|spinach|sushi|tofu|turmeric)$"
)
_WORN_IN_PAIRS = re.compile(
    r"(?:phones|buds|pods|glasses|goggles|shades|binoculars|pants|trousers|jeans|shorts|leggings|p[ay]jamas|pliers|tongs"
    r"|tweezers|shoes|boots|sandals|slippers|sneakers|skates|socks|gloves|mittens|earrings|chopsticks|maracas|bongos)$"
)
_VOWEL_SOUND = re.compile(
    r"(?!uni(?![mnd])|u[bkrst][aeiou]|ufo|usb|eu|ewe|one\b|once|u\b)[aeiou8]"
    r"|hour|honest|hono|heir|x[ -]|xbox|(?:suv|rv|lcd|led|hd|mp3|11|18)\b"
)


def is_plural(word: str) -> bool:
    """As "headphones" and "tacos" are, and "glass", "bus", "iris" and "lens" are not."""
    return len(word) > 3 and bool(re.search(r"[^su\W\d]s$", word)) and not _SINGULAR_IN_S.search(word)


def one_of(plural: str) -> str:
    """How one is spoken of, where the name is a plural: "a pair of headphones"."""
    return f"{'pair' if _WORN_IN_PAIRS.search(plural) else 'group'} of {plural}"


def plural_of(noun: str) -> str:
    """Inflect the head of a phrase: "fire hydrants", "bags of flour"."""
    phrase, of, rest = noun.partition(" of ")
    start, space, head = phrase.rpartition(" ")
    if is_plural(head):
        return noun
    if head in _IRREGULAR:
        head = _IRREGULAR[head]
    elif re.search(r"[^aeiou]y$", head):
        head = head[:-1] + "ies"
    elif not head.endswith(("fish", "craft")):
        head += "es" if head.endswith(("s", "x", "z", "ch", "sh")) else "s"
    return start + space + head + of + rest


def singular_of(word: str) -> str:
    """The word itself, if it is no plural."""
    if irregular := next((one for one, many in _IRREGULAR.items() if many == word), None):
        return irregular
    if not is_plural(word):
        return word
    if word.endswith("ies") and not _SINGULAR_IN_IE.search(word):
        return word[:-3] + "y"
    return word[:-2] if re.search(r"(?:ch|sh|ss|x|[^h]o)es$", word) else word[:-1]


def is_mass_noun(noun: str) -> bool:
    """As in "a pile of garlic"."""
    return bool(_MASS_NOUN.search(noun))


def article_for(phrase: str) -> str:
    return "an" if _VOWEL_SOUND.match(phrase.lower()) else "a"


def verb_forms(verb: str) -> set[str]:
    """The regular forms of a verb. Both spellings of a final consonant are given, so a few are not words."""
    stems = {verb.removesuffix("e")} if verb.endswith("e") else {verb, verb + verb[-1]}
    past = {verb[:-1] + "ied"} if re.search(r"[^aeiou]y$", verb) else {stem + "ed" for stem in stems}
    third = verb + "es" if verb.endswith("o") else plural_of(verb)
    return {verb, third, verb + "s", verb + "ing", *past, *(stem + "ing" for stem in stems)}
