"""The docs' own examples are the promise of what keeps working, so each is held against the real programs."""

import inspect
import re
import tomllib
from pathlib import Path

import pytest

import captioner
import captioner.cli
import synth
import synth.cli
from synth.core.layering import parse_assignments
from tests.doc_pages import PAGES, ROOT, blocks, commands_in, text_of

PROGRAMS = {"synth": synth.cli.main, "captioner": captioner.cli.main}
FILE_SUFFIXES = {"json", "jsonl", "yaml", "toml", "txt", "csv", "safetensors", "sqlite", "py"}
pages = pytest.mark.parametrize("page", PAGES)


def parse(monkeypatch, program, name, *arguments):
    """The options that the command would get. The paths need not exist."""
    assert name in PROGRAMS[program].list_commands(None), f"`{program} {name}` is not a command"
    command = PROGRAMS[program].get_command(None, name)
    for parameter in command.params:
        monkeypatch.setattr(parameter.type_descriptor.parameter_info, "exists", False)
    return command.make_context(name, list(arguments)).params


def setting_names():
    from captioner.families.registry import FAMILIES, family_named

    tables = {name: field for family in FAMILIES for name, field in family_named(family).schema.model_fields.items()}
    return {name: set(getattr(field.annotation, "model_fields", ())) for name, field in tables.items()}


def validate(tables):
    from captioner.families.presets import settings_without_workspace

    settings_without_workspace(tables, "vlm" if "vlm" in tables else "updown")


@pytest.mark.slow
@pages
def test_commands_in_code_blocks_parse(page, monkeypatch):
    for block in blocks(page, "sh", "console", ""):
        for words in commands_in(block):
            validate(parse_assignments(parse(monkeypatch, *words).get("assignments") or ()))


@pytest.mark.slow
@pages
def test_toml_examples_are_settings_or_a_lexicon(page, tmp_path):
    from synth.words.lexicon import Lexicon

    for block in blocks(page, "toml"):
        tables = {key: value for key, value in tomllib.loads(block).items() if key != "format"}
        if tables.keys() & setting_names().keys():
            validate(tables)
        else:
            (tmp_path / "lexicon.toml").write_text(block, encoding="utf-8")
            Lexicon.load(tmp_path / "lexicon.toml")


@pytest.mark.slow
@pages
def test_commands_flags_and_settings_in_the_text_exist(page):
    prose, settings = re.sub(r"```.*?```", "", text_of(page), flags=re.DOTALL), setting_names()
    for span in re.findall(r"`([^`]+)`", prose):
        if match := re.match(r"(synth|captioner)\s+([a-z]+)\b", span):
            command = PROGRAMS[match[1]].get_command(None, match[2])
            assert command, f"`{span}` is not a command"
            flags = {"--help", *(flag for each in command.params for flag in (*each.opts, *each.secondary_opts))}
            assert set(re.findall(r"--[a-z][\w-]*", span)) <= flags, span
        for table, key in re.findall(r"(?:^|--set )([a-z]\w*)\.([a-z_]+)(?=$|[ =])", span):
            assert table not in settings or key in settings[table] | FILE_SUFFIXES, f"`{span}` is not a setting"


def documented_calls():
    """Each call in the first column of python.md's tables, as its owner's name and its own with its parameters."""
    first_cells = re.findall(r"^\| (.*?) \|", text_of("docs/python.md"), re.MULTILINE)
    for span in re.findall(r"`([^`]+\))`", " ".join(first_cells)):
        owner = "captioner.Captioner"
        for name, parameters in re.findall(r"([\w.]+)\(((?:[^()]|\(\))*)\)", span):
            name = owner + name if name.startswith(".") else name
            owner = name.rpartition(".")[0]
            yield name, parameters


@pytest.mark.slow
@pytest.mark.parametrize(("name", "parameters"), list(documented_calls()))
def test_a_call_takes_the_arguments_that_the_docs_show(name, parameters):
    from synth.pairs.store import PairStore

    call = eval(
        name.replace("workspace.pairs.", "PairStore.", 1),
        {"captioner": captioner, "synth": synth, "PairStore": PairStore},
    )
    real = {key: each for key, each in inspect.signature(call).parameters.items() if key != "self"}
    shown = inspect.signature(eval(f"lambda {parameters}: None")).parameters
    positional = [key for key, each in shown.items() if each.kind is not each.KEYWORD_ONLY]
    assert [key for key, each in real.items() if each.kind is not each.KEYWORD_ONLY][: len(positional)] == positional
    assert {key for key, each in real.items() if each.default is each.empty} <= shown.keys() <= real.keys()
    assert all(each.default in (each.empty, real[key].default) for key, each in shown.items())


def test_the_examples_are_found():
    """Or the tests above would pass on nothing."""
    found = {" ".join(words[:2]) for page in PAGES for block in blocks(page, "sh") for words in commands_in(block)}
    assert {"captioner teach", "captioner caption", "captioner train", "synth init", "synth generate"} <= found
    assert {"captioner.train", "captioner.Captioner.write", "synth.Rewriter.rewrite"} <= dict(documented_calls()).keys()
    assert any(blocks(page, "toml") for page in PAGES)


@pages
def test_links_lead_to_a_file_and_a_heading(page):
    for target, heading in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text_of(page)):
        path = (ROOT / page).parent / (target or Path(page).name)
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", text_of(path), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], heading
