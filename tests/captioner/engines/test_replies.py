import pytest

from captioner.engines.replies import Reply, caption_in


@pytest.mark.parametrize(
    "reply",
    [
        " a dog on a sofa<end_of_utterance>",
        "<think>\nIt may be a cat. No.\n</think>\n\nA dog on a sofa.",
        "It may be a cat.</think><answer><|begin_of_box|>A dog on a sofa.<|end_of_box|></answer>",
        "Here's a one-sentence description of the photo:\n\nA dog on a sofa.\n\nWould you like more detail?",
        'Sure! Here is a caption: "A dog on a sofa." Let me know if you want another.',
        "## Description\n\n**Caption:** A **dog** on a *sofa*.\n\nIt looks calm.",
        "Okay, here are a few options:\n\n1. “A dog on a sofa.”\n2. “A sofa with a dog.”",
        "```text\nThe image shows a dog\non a\x1b sofa.\n```",
        "In this picture we can see a dog on a sofa.",
    ],
)
def test_a_chatty_reply_gives_its_caption(reply):
    assert caption_in(Reply(reply), is_plain=True) == ("A dog on a sofa.", False, None)


@pytest.mark.parametrize(
    "text",
    [
        'A sign reads "Sorry, I can\'t help": it hangs by 2*3*4 cm tiles.',
        '"Stop" is painted beside "Go".',
        "Here is a dog: brown, small and asleep.",
        "I can't wait for my walk!",
        "Sure-footed goats climb a cliff.",
        "一只狗躺在沙发上。",
        "iPhone on a desk.",
    ],
)
def test_a_caption_that_only_looks_chatty_stays(text):
    assert caption_in(Reply(text), is_plain=True).text == text


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("The image shows a dog.\n\nIt is brown.\n\nI hope this helps!", "The image shows a dog. It is brown."),
        ("Tags:\n- dog\n- long_hair\n- sofa", "dog, long_hair, sofa"),
    ],
)
def test_a_style_of_the_users_own_is_kept_whole(reply, text):
    assert caption_in(Reply(reply), is_plain=False).text == text


def test_a_cut_reply_is_doubtful_unless_the_cut_came_after_the_caption():
    assert caption_in(Reply("A dog. It sits. It sits. It si", True), False) == ("A dog. It sits.", True, None)
    assert caption_in(Reply("A dog.\n\nIn more detail, it", True), True) == ("A dog.", False, None)
    assert caption_in(Reply("<think>A dog. Or", True), True).problem
