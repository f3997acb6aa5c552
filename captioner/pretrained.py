"""Loading models from the Hugging Face hub, quietly and with plain errors."""

from collections.abc import Iterator
from contextlib import contextmanager

from synth.errors import UserError


@contextmanager
def loading(name: str) -> Iterator[None]:
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise UserError(f"Could not load '{name}': {cause} Check the name, and that huggingface.co answers.") from None
