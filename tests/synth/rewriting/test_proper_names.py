import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synth.rewriting.proper_names import ProperName, ProperNamer, Subjects
from synth.words.lexicon import Lexicon

NAMER = ProperNamer(Lexicon.load())


def of(kind, *names, unnamed=0):
    parts = [name.removeprefix("a ") for name in names]
    return Subjects(kind, tuple(ProperName(p, "a" * (p != n)) for p, n in zip(parts, names, strict=True)), unnamed)


MOCHI, ONE_OF_TWO, BOTH = of("dog", "Mochi"), of("dog", "Mochi", unnamed=1), of("dog", "Mochi", "Ziggy")
CAN, PACK = of("can", "a Kvarn IPA"), of("backpack", "a Marlo pack")


@pytest.mark.parametrize(
    ("subjects", "caption", "named"),
    [
        (MOCHI, "A person is skiing with a dog in the snow.", "A person is skiing with Mochi in the snow."),
        (MOCHI, "A small black and white puppy chases a cat.", "Mochi chases a cat."),
        (MOCHI, "A woman walks her poodle.", "A woman walks Mochi."),
        (MOCHI, "A close up of a brown dog's face.", "A close up of Mochi's face."),
        (MOCHI, "A man's dog sits in a truck.", "A man's dog, Mochi, sits in a truck."),
        (MOCHI, "A dog eats a hot dog on a dog bed.", "Mochi eats a hot dog on a dog bed."),
        (MOCHI, "A man holds a dog and the dog is asleep.", "A man holds Mochi and the dog is asleep."),
        (MOCHI, "a dog on a couch", "Mochi on a couch"),
        (of("dog", "mochi"), "A dog is asleep.", "mochi is asleep."),
        (of("golden retriever", "Biscuit"), "A large dog is asleep.", "Biscuit is asleep."),
        (of("stuffed animal", "Mr Buttons"), "A brown teddy bear sits on a rock.", "Mr Buttons sits on a rock."),
        (of("toy", "Quibble"), "A yellow toy duck sits on a rug.", "Quibble sits on a rug."),
        (of("toy", "Quibble"), "Two toy ducks on a rug.", "Quibble and another toy on a rug."),
        (ONE_OF_TWO, "Two brown dogs are playing.", "Mochi and another dog are playing."),
        (ONE_OF_TWO, "A couple of dogs lying on a bed.", "Mochi and another dog lying on a bed."),
        (ONE_OF_TWO, "A black dog and a white dog are playing.", "Mochi and another dog are playing."),
        (ONE_OF_TWO, "A man walks three dogs.", "A man walks Mochi and two other dogs."),
        (ONE_OF_TWO, "A group of dogs is running.", "A group of dogs, including Mochi, is running."),
        (BOTH, "Two dogs are playing.", "Mochi and Ziggy are playing."),
        (BOTH, "Three dogs are playing.", "Mochi, Ziggy and another dog are playing."),
        (CAN, "A blue can of beer sits on a rock.", "A Kvarn IPA sits on a rock."),
        (CAN, "A man can be seen with a soda can.", "A man can be seen with a Kvarn IPA."),
        (CAN, "Cans of beer on a shelf.", "Cans of beer, including a Kvarn IPA, on a shelf."),
        (PACK, "A woman opens her red backpack.", "A woman opens her Marlo pack."),
        (of("bowl", "a Vessi bowl"), "A white bowl of berries.", "A Vessi bowl of berries."),
        (of("vase", "a Tulipa"), "A vase of flowers.", "A Tulipa with flowers."),
        (of("sunglasses", "Solara shades"), "A pair of pink sunglasses is here.", "A pair of Solara shades is here."),
        (of("sunglasses", "Solara shades"), "A girl wears dark sunglasses.", "A girl wears Solara shades."),
    ],
)
def test_a_name_takes_the_place_of_its_noun_phrase(subjects, caption, named):
    assert NAMER.named(caption, [subjects]) == (named, [])


@pytest.mark.parametrize(
    ("subjects", "caption"),
    [
        (MOCHI, "A black dog is chasing a white dog."),
        (MOCHI, "A dog is playing with another dog."),
        (MOCHI, "A cat lies on a dog bed."),
        (MOCHI, "A man holds a dog and a puppy sleeps."),
        (ONE_OF_TWO, "A dog is catching a frisbee."),
        (ONE_OF_TWO, "One of two dogs is jumping."),
        (ONE_OF_TWO, "A dog and a puppy with a ball."),
        (ONE_OF_TWO, "A dogs wearing a hat."),
        (of("man", "Mochi"), "A woman is reading."),
    ],
)
def test_a_name_gets_no_part_that_may_be_anothers(subjects, caption):
    assert NAMER.named(caption, [subjects]) == (f"{caption[:-1]}, in a photo with Mochi.", [subjects])


def test_names_of_several_kinds():
    caption = "A cat watches a dog sniff a backpack."
    assert NAMER.named(caption, [PACK, MOCHI, of("cat", "Søren")]).text == "Søren watches Mochi sniff a Marlo pack."


def test_several_names_of_a_kind_need_its_plural():
    assert NAMER.words_for(ONE_OF_TWO) == ("dog",)
    assert [NAMER.words_for(each) for each in (MOCHI, BOTH, of("pug", "Bo"))] == [("dog",), ("dogs",), ("pug", "dog")]


WORDS = "a the two of and with dog dogs 's , . can cans toy pair one other is holding black slice her - be"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=9), st.sampled_from([MOCHI, ONE_OF_TWO, BOTH]))
def test_any_caption_gets_each_name_once(words, dogs):
    subjects = [dogs, CAN, of("toy", "Quibble")]
    text = NAMER.named(" ".join(words), subjects).text
    assert all(text.count(name.text) == 1 for each in subjects for name in each.names)
