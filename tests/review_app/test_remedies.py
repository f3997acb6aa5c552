import ast
from pathlib import Path

from review_app import frame, remedies
from synth.core.errors import Remedy, UserError

ROOT = Path(__file__).resolve().parents[2]


def test_a_terminal_gets_the_command_and_the_app_a_button(app_root):
    error = UserError("It is stale.", Remedy("Add --restart.", "train-anew", {"run": "b", "step": "step2"}))
    shown = remedies.of_error(error)
    assert (str(error), shown["text"]) == ("It is stale. Add --restart.", "It is stale.")
    assert shown["buttons"][0].items() >= {"type": "restart", "view": "train", "run": "b", "step": "step2"}.items()


def test_every_action_has_an_offer_and_every_button_a_page():
    sources = (path for package in ("synth", "captioner", "review_app") for path in (ROOT / package).rglob("*.py"))
    texts = (text for path in sources if "Remedy(" in (text := path.read_text(encoding="utf-8")))
    calls = (node for text in texts for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call))
    actions = [each for call in calls if getattr(call.func, "id", "") == "Remedy" for each in call.args[1:2]]
    assert {each.value for each in actions if isinstance(each, ast.Constant)} - {""} <= remedies.OFFERS.keys()
    buttons = [each for _, offered in remedies.OFFERS.values() for each in offered]
    assert actions and {each.get("to", each)["view"] for each in buttons} <= frame.VIEWS.keys()
