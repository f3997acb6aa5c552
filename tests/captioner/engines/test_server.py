"""The server engine, against stand-ins that answer, fail, stall and cut a reply short."""

import json
import threading
from pathlib import Path

import pytest
from PIL import Image

from captioner import Captioner
from captioner.engines.address import Address
from captioner.names.store import Finding, Name
from synth import UserError
from tests.captioner.engines.conftest import reply
from tests.captioner.library.conftest import caption, counts, table

ALL = ["Photo 1.", "Photo 2.", "Photo 3."]


def rows(server, *flags, status=0, place="pics"):
    return json.loads(caption(place, "--server", server.url, "--json", *flags, status=status).stdout)


def texts(server, *flags, **options):
    return [row["caption"] for row in rows(server, *flags, **options)]


def refusal(server, *flags):
    return " ".join(caption("pics", "--server", server.url, *flags, status=1).stderr.split())


@pytest.mark.parametrize(
    ("typed", "meant", "is_local"),
    [
        ("localhost:11434", "http://localhost:11434/v1", True),
        (" http://127.0.0.1:1234/v1/ ", "http://127.0.0.1:1234/v1", True),
        ("http://0.0.0.0:8000/v1/chat/completions", "http://0.0.0.0:8000/v1", True),
        ("http://[::1]:11434/api/chat", "http://[::1]:11434/v1", True),
        ("gpu-box:8080", "http://gpu-box:8080/v1", False),
        ("Example.org/api/v1", "https://example.org/api/v1", False),
        ("http://localhost.example.org:80", "http://localhost.example.org/v1", False),
    ],
)
def test_an_address_as_people_type_it(typed, meant, is_local):
    assert (str(address := Address.parsed(typed)), address.is_local) == (meant, is_local)


@pytest.mark.parametrize("typed", ["", "11434", "ftp://a", "a:b", "http://me:secret@a", "a/v1?key=secret", "a b"])
def test_a_bad_address_is_refused_and_not_repeated(typed):
    with pytest.raises(UserError, match="Give one such as") as raised:
        Address.parsed(typed)
    assert "secret" not in str(raised.value)


def test_requests_go_together_and_the_prompt_and_the_model_renew_captions(server):
    together, answer = threading.Barrier(3, timeout=30), server.answer
    server.answer = lambda asked: (together.wait(), answer(asked))[1]
    assert texts(server) == texts(server, "--model", "llava") == ALL and len(server.asked) == 3
    texts(server, "--prompt", "Auf Deutsch.")
    texts(server, "--model", "other")
    assert [(each.body["model"], each.text[:8]) for each in server.asked[::3]] == [
        ("llava", "Describe"),
        ("llava", "Auf Deut"),
        ("other", "Describe"),
    ]


def test_a_photo_leaves_small_upright_and_without_its_metadata(server):
    (exif := Image.Exif()).update({0x0112: 6, 0x010F: "Camera"})
    Image.open("pics/a.png").resize((2000, 1000)).save("secret.jpg", exif=exif, comment="At home", xmp=b"<x/>")
    Captioner(server=server.url).caption("secret.jpg")
    [asked] = server.asked
    assert asked.picture.size == (384, 768) and [marker for marker, _ in asked.picture.applist] == ["APP0"]
    assert "secret" not in json.dumps(asked.body)


def test_the_model_is_the_servers_only_one_or_the_user_chooses(server):
    server.models = ["nomic-embed-text", "llava", "gemma3"]
    assert "one of: llava, gemma3." in refusal(server)
    server.models = []
    assert "lists no model" in refusal(server)
    server.models = ["gemma4:31b-cloud"]
    assert "another machine" in refusal(server) and not server.asked
    server.answer = lambda _: (404, {"error": {"message": 'model "lava" not found'}})
    assert "not found. Check the address and --model. Its models are: gemma4" in refusal(server, "--model", "lava")


def test_a_key_goes_only_where_it_is_meant_to(server, monkeypatch):
    def keys(prompt):
        server.asked.clear()
        texts(server, "--prompt", prompt)
        return {each.headers.get("authorization") for each in server.asked}

    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, "openais")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: openais")
    assert keys("a") == {None} and "openais" not in str(server.asked)
    assert (
        Address.parsed("https://example.org").key(was_refused=True) == Address.parsed("api.openai.com:80").key() == ""
    )
    assert Address.parsed("api.openai.com").key() == "openais"
    server.answer = lambda asked: reply("A.") if "authorization" in asked.headers else (401, {})
    assert keys("b") == {None, "Bearer openais"}
    monkeypatch.setenv("PSNOC_API_KEY", "own-key\n")
    assert keys("c") == {"Bearer own-key"}
    server.answer = lambda _: (401, {"error": {"message": "own-key is wrong"}})
    assert "*** is wrong. Put its key in PSNOC_API_KEY" in refusal(server)


def test_neither_a_proxy_nor_a_redirect_gets_a_photo(server, new_server, monkeypatch):
    other = new_server()
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, other.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    server.answer = lambda _: (307, b"", {"location": f"{other.url}/v1/chat/completions"})
    assert f"redirects to {other.url}" in refusal(server) and server.asked and not other.asked


def test_a_workspace_can_name_a_server_only_on_this_machine(server, monkeypatch):
    Path("psnoc.toml").write_text(f'format = 1\n[captioning]\nserver = "{server.url}"\nprompt = "Briefly."\n')
    assert server.url in caption("pics/a.png").stderr and server.asked[0].text == "Briefly."
    monkeypatch.setattr("captioner.engines.address._is_local", lambda _: False)
    assert "which is not on this machine" in " ".join(caption("pics", status=1).stderr.split())
    assert len(server.asked) == 1
    caption("pics/b.png", "--set", f"captioning.server={server.url}")
    assert texts(server) == ALL and len(server.asked) == 3


def test_a_workspaces_model_is_asked_only_of_the_workspaces_server(server, new_server):
    Path("psnoc.toml").write_text(f'format = 1\n[captioning]\nserver = "{server.url}"\nserver_model = "own"\n')
    for each, model in ((server, "own"), (new_server(), "llava")):
        texts(each, place="pics/a.png")
        assert each.asked[0].body["model"] == model


def test_a_busy_server_is_tried_again(server, monkeypatch):
    monkeypatch.setattr("captioner.engines.chat.RETRIES", 3)
    soon = {"retry-after-ms": 1}
    answers = [(503, {}, soon), (429, {}, soon), (200, b'{"choices": [', {"content-length": 99}), reply("At last.")]
    server.answer = lambda _: answers.pop(0)
    assert texts(server, place="pics/a.png") == ["At last."]


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (lambda _: (500, {"error": "out of memory"}), "error 500: out of memory"),
        pytest.param(lambda server: server.stall(), "no answer for 3 seconds", marks=pytest.mark.slow),
        (lambda _: (200, b'{"choices": [{"mess'), "cut short"),
        (lambda _: reply("A dog on a", "length"), "cut its reply short"),
        (lambda _: reply(None), "empty"),
        (lambda _: reply("I'm sorry, but I can't see any image."), "reads pictures"),
    ],
)
def test_a_photo_that_fails_is_named_and_captioned_by_the_next_run(fault, told, server):
    limit = ("--set", "captioning.timeout=3") if "seconds" in told else ()
    flags, answer = ("pics", "--server", server.url, "--out", "c.csv", *limit), server.answer
    server.answer = lambda asked: fault(server) if asked.shade == 2 else answer(asked)
    errors = " ".join(caption(*flags, status=1).stderr.split())
    assert "pics/b.png has no caption" in errors and told in errors
    assert [text for _, text in table()] == ALL[::2]
    server.answer = answer
    assert counts(*flags) == (1, 2, 0)


def test_a_server_that_fails_for_any_picture_stops_the_run(server):
    server.answer = lambda _: (500, {"error": {"message": "image input is not supported"}})
    assert refusal(server).count("image input is not supported") == 1
    server.answer = lambda _: server.stall()
    assert refusal(server, "--set", "captioning.timeout=0.3", "--model", "llava").count("captioning.timeout") == 1
    server.shutdown()
    server.socket.close()
    assert "that the server runs" in refusal(server)


def test_one_bad_photo_does_not_pass_for_a_bad_server(server):
    server.answer = lambda asked: (400, {"detail": "unsafe"}) if asked.shade == 1 else reply("A.")
    assert texts(server, "--set", "captioning.requests=1", status=1) == ["A.", "A."]


def test_a_model_that_thinks_gets_room_and_a_cut_reply_keeps_its_whole_sentences(server):
    def think(asked):
        has_room = asked.body["max_tokens"] > 2000
        return (
            reply("<think>Hm.</think>A dog. It sits on", "length") if has_room else reply("", "length", reasoning="H")
        )

    server.answer = think
    found = rows(server, "--set", "captioning.requests=1")
    assert [(row["caption"], row["doubtful"]) for row in found] == [("A dog.", True)] * 3 and len(server.asked) == 4


def test_an_option_that_the_model_refuses_is_left_out(server):
    def strict(asked):
        refused = sorted({"max_tokens", "temperature"} & asked.body.keys())
        return (400, {"error": {"message": f"Unsupported parameter: '{refused[0]}'"}}) if refused else reply("A.")

    server.answer = strict
    assert texts(server) == ["A."] * 3


def test_a_word_that_must_be_said_is_asked_for_again_and_at_last_added(server):
    def answer(asked):
        assert '"zebra"' in asked.text
        return reply("Two Zebras." if asked.shade == 1 or (asked.shade == 2 and "must" in asked.text) else "A horse.")

    server.answer = answer
    found = [(row["caption"], row["doubtful"]) for row in rows(server, "--must", "zebra")]
    assert found == [("Two Zebras.", False)] * 2 + [("A horse (zebra).", True)] and len(server.asked) == 5


@pytest.mark.parametrize(
    ("flags", "answers", "named", "asked"),
    [
        ((), ["A brown dog is asleep."], "Mochi is asleep.", "one sentence"),
        ((), ["A sofa.", "A dog on a sofa."], "Mochi on a sofa.", '"dog"'),
        (("--prompt", "Auf Deutsch."), ["Ein Hund schläft.", "Mochi schläft."], "Mochi schläft.", "Ein Hund schläft."),
        (
            ("--prompt", "A few words."),
            ["Sofa, asleep.", "The dog is called Mochi."],
            "Sofa, asleep, in a photo with Mochi.",
            "Mochi",
        ),
    ],
)
def test_a_taught_name_gets_into_the_caption_in_any_language(flags, answers, named, asked, server, monkeypatch):
    found = [Finding(Name(name="Mochi", kind="dog"), 0.9, True, 0, 0)]
    monkeypatch.setattr("captioner.names.findings.Finder.stored", lambda *_: found)
    server.answer = lambda _: reply(answers[len(server.asked) - 1])
    for _ in range(2):
        assert texts(server, *flags, place="pics/a.png") == [named] and asked in server.asked[-1].text


def test_a_name_whose_request_failed_is_asked_for_again_and_a_doubt_stays(server, monkeypatch):
    found = [Finding(Name(name="Mochi", kind="dog"), 0.9, True, 0, 0)]
    monkeypatch.setattr("captioner.names.findings.Finder.stored", lambda *_: found)
    server.answer = lambda asked: (503, {}) if "Mochi" in asked.text else reply("Ein Hund schläft. Er", "length")
    assert not rows(server, "--prompt", "Auf Deutsch.", place="pics/a.png", status=1)
    server.answer = lambda _: reply("Mochi schläft.")
    [row] = rows(server, "--prompt", "Auf Deutsch.", place="pics/a.png")
    assert (row["caption"], row["doubtful"]) == ("Mochi schläft.", True)


def test_a_change_to_the_lexicon_renews_captions(server):
    texts(server, place="pics/a.png")
    Path("lexicon.toml").write_text("\n")
    texts(server, place="pics/a.png")
    assert len(server.asked) == 2
