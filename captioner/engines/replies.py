"""Takes the caption out of a chat model's reply, which may also hold its thinking, small talk and Markdown."""

import re
from typing import NamedTuple

from captioner.engines.engine import Caption

_THINKING = re.compile(r"(?is)\A.*(?:</think(?:ing)?>|\[/think\]|◁/think▷)|(?:<think(?:ing)?>|\[think\]|◁think▷).*")
_TAGS = re.compile(r"<\|\w+\|>|</?(?:answer|s|end_of_\w+)>|```\w*|[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|__|`)(?=\S)(.+?)(?<=\S)\1(?![\w*])")
_BULLET = re.compile(r"^(?:[-*•]|\d{1,2}[.)])\s+")
_GREETING = r"(?:sure|okay|ok|certainly|of course|absolutely|alright)\b[,.!]\s*"
_LABEL = r"(?:here(?:['’]s| is| are)\b[^:.]*?\b(?:caption|description|sentence|text|option|see)[^:.]*|{}):\s*".format(
    r"(?:(?:image|photo|short|one-sentence) )?(?:caption|description|alt[ -]text|answer|assistant|option \d)"
)
_OPENING = re.compile(rf"(?i)^(?:>\s*)?(?:{_GREETING})?(?:{_LABEL})?")
_CLOSING = re.compile(
    r"(?i)(?:^|(?<=[.!\"”])\s+)(?:let me know|would you like|do you want|is there anything|(?:i )?hope (?:this|that)"
    r"|feel free|if you(?:['’]d| would) like)\b.*"
)
_PICTURE = r"(?:the|this) (?:image|picture|photo|photograph)"
_PREAMBLE = re.compile(
    rf"(?i)^(?:{_PICTURE} (?:shows|depicts|features|captures|is of)"
    rf"|in {_PICTURE},?(?: (?:we|i|you) can see| there (?:is|are))?) "
)
_REFUSAL = re.compile(
    r"(?i)(?:(?:i(?:['’]m| am) )?sorry|i apologi[sz]e|unfortunately|as an? [\w -]+)?[,.]? ?(?:but )?"
    r"i(?: can['’]?(?:no)?t| do(?:n['’]t| not)|(?:['’]m| am) (?:unable|not able) to) "
    r"(?:see|view|help|assist|describe|provide|process|analy[sz]e|access|have the)\b"
)
_SENTENCES = re.compile(r"(?s).*(?:[.!?][\"”)]?(?=\s|$)|[。！？।؟])")
_QUOTED = re.compile(r'["“„«「]([^"“”]*)["”“»」]\.?')


class Reply(NamedTuple):
    text: str
    is_cut: bool = False  # it ended at a limit, and not where the model meant it to


def answer_in(text: str) -> str:
    """Without the thinking. A template may have opened that, and a cut reply may never close it."""
    return _THINKING.sub("", text)


def ends_a_sentence(reply: Reply) -> bool:
    return _SENTENCES.match(_without_chat(reply.text, one_paragraph=False)) is not None


def caption_in(reply: Reply, is_plain: bool) -> Caption:
    """One line. `is_plain` means that one sentence was asked for, and not a style of the user's own."""
    text = _without_chat(reply.text, one_paragraph=is_plain)
    is_cut = reply.is_cut and text == _without_chat(reply.text, one_paragraph=False)
    if is_cut and (whole := _SENTENCES.match(text)):
        text = " ".join(dict.fromkeys(re.split(r"(?<=[.!?]) ", whole[0])))  # a model that loops is cut too
    if not re.search(r"\w", text):
        return Caption("", problem="The model's answer was empty. Try another --prompt or --model.")
    if _REFUSAL.match(text):
        return Caption("", problem=f'The model answered "{text:.100}". Choose a --model that reads pictures.')
    if is_plain:
        text = _PREAMBLE.sub("", text)
        text = text[0].upper() + text[1:] if text.partition(" ")[0].islower() else text
        text += "." * (text[-1].isalnum() and not is_cut)
    return Caption(text, doubtful=is_cut)


def _without_chat(reply: str, one_paragraph: bool) -> str:
    lines = list[str]()
    for raw in _TAGS.sub("", answer_in(reply)).split("\n"):
        line, is_item = _BULLET.subn("", _EMPHASIS.sub(r"\2", raw.strip()))
        if one_paragraph and lines and (is_item or not line):
            break
        line = line if lines else _OPENING.sub("", line)
        line, closes = _CLOSING.subn("", line)
        is_heading = re.match(r"#+ ", line) or (not lines and line.endswith((":", "：")))
        if re.search(r"[^\s*_-]", line) and not is_heading:
            lines.append(line + "," * bool(is_item and line[-1].isalnum()))
        if closes and lines:
            break
    text = " ".join(" ".join(lines).split()).rstrip(",")
    return quoted[1].strip() if (quoted := _QUOTED.fullmatch(text)) else text
