"""Reads the examples out of the README and the docs."""

import re
import shlex
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = ["README.md", *(path.relative_to(ROOT).as_posix() for path in sorted(ROOT.glob("docs/*.md")))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, *languages):
    """Of a console block, only the lines that are typed."""
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```", text_of(page), re.MULTILINE | re.DOTALL)
    return [
        "\n".join(re.findall(r"^ *\$ (.*)", code, re.MULTILINE)) if language == "console" else textwrap.dedent(code)
        for language, code in found
        if language in languages
    ]


def commands_in(block):
    """The words of each `synth` or `captioner` command, also behind torchrun's `--`."""
    for line in block.replace("\\\n", " ").splitlines():
        if re.search(r"\b(synth|captioner) ", line):
            words = shlex.shlex(line, posix=True, punctuation_chars="&|;<>")
            words.whitespace_split = True
            parts = [[]]
            for word in words:
                if word in ("&&", "|", ";", "<", ">") or (word == "--" and parts[-1][:1] == ["torchrun"]):
                    parts.append([])
                else:
                    parts[-1].append(word)
            yield from (part for part in parts if part[:1] in (["synth"], ["captioner"]))
