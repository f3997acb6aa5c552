"""The base model and its prompt. All that differs between models comes from the processor and its chat template."""

import gc
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import torch
from torch import Tensor

from captioner.families.vlm.settings import VlmTable
from captioner.features.encoder import Image
from captioner.features.weight_files import located
from synth.core.errors import Remedy, UserError
from synth.core.hardware import limit_kernel_caches
from synth.core.pretrained import Pretrained, Revisions

_ANSWER = "Xyzzy"  # stands for a caption, to show what the template puts around one


class ChatTemplate(NamedTuple):
    """The chat template as tokens: `before`, the picture, `after`, the caption, `end`."""

    before: list[int]  # the tokens up to the picture's first
    after: list[int]  # and from its last to the caption
    last_words: str  # the end of `after`, as text
    lead: str  # the space, if any, with which a caption begins
    end: int


class Base:
    def __init__(self, table: VlmTable, root: Path, recorded: Revisions) -> None:
        self.table = table
        folder = located(root, table.model)
        setting = "vlm.model (for everyday captions, captioning.model)"
        self.source = Pretrained(str(folder.resolve()) if folder.is_dir() else table.model, setting, recorded=recorded)

    def refusal(self, reason: str) -> UserError:
        untuned = Remedy(f"To caption with it as it is, run `captioner caption PHOTO --model {self.table.model}`.")
        return UserError(f"psnoc cannot tune '{self.table.model}': {reason}. Set vlm.model to another model.", untuned)

    @cached_property
    def config(self) -> Any:
        from transformers import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING, AutoConfig

        config = self.source.part(AutoConfig)
        if type(config) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            raise self.refusal(f"it is a {config.model_type} model, not an image-text-to-text model")
        if config.is_encoder_decoder or getattr(config, "image_token_id", None) is None:
            raise self.refusal(f"a {config.model_type} model does not read a picture as tokens of its prompt")
        return config

    @cached_property
    def processor(self) -> Any:
        from transformers import AutoProcessor

        _ = self.config
        processor = self.source.part(AutoProcessor)
        if not getattr(processor, "chat_template", None):
            raise self.refusal("its processor has no chat template")
        for option, value in self.table.picture.items():
            if hasattr(processor.image_processor, option):
                setattr(processor.image_processor, option, value)
        return processor

    def network(self, device: torch.device, dtype: torch.dtype) -> Any:
        from transformers import AutoModelForImageTextToText

        _ = self.config
        limit_kernel_caches()  # packed captions seldom repeat a shape, and the old kernels hold over a gigabyte
        if gc.isenabled():
            gc.collect()  # networks have reference cycles, so an unused one would stay in memory beside this one
        return self.source.network(AutoModelForImageTextToText, device, dtype).requires_grad_(False)

    def inputs(self, images: Sequence[Image], answer_start: Sequence[int] = (), prompt: str | None = None) -> Any:
        """The processor's inputs for captioning these photos, with `answer_start` already written."""
        conversations = [[self._request(prompt, image=PIL.Image.fromarray(image))] for image in images]
        inputs = self.processor.apply_chat_template(
            conversations,
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"padding": len(images) > 1},
        )
        shape = inputs["input_ids"].shape
        for name in [
            name for name, values in inputs.items() if answer_start and getattr(values, "shape", None) == shape
        ]:
            more = answer_start if name == "input_ids" else [int(inputs[name][0, -1])] * len(answer_start)
            inputs[name] = torch.cat([inputs[name], inputs[name].new_tensor([more] * len(images))], dim=1)
        return inputs

    def picture_in(self, tokens: Tensor) -> slice:
        grid_index = (tokens == self.config.image_token_id).nonzero()[:, 0].tolist()
        if not grid_index:
            raise self.refusal("its chat template leaves the picture out")
        return slice(grid_index[0], grid_index[-1] + 1)

    @cached_property
    def template(self) -> ChatTemplate:
        before, after = self.prompt_tokens()
        if self.prompt_tokens(shape=(900, 300)) != (before, after):
            raise self.refusal("the words of its prompt change with the picture")

        asking = self.processor.apply_chat_template([self._request()], add_generation_prompt=True, tokenize=False)
        answer = {"role": "assistant", "content": [{"type": "text", "text": _ANSWER}]}
        whole = self.processor.apply_chat_template([self._request(), answer], tokenize=False)
        opening, _, closing = whole.partition(_ANSWER)
        tokenizer = self.processor.tokenizer
        closers = tokenizer.encode(closing.strip(), add_special_tokens=False)
        end = closers[0] if closers else tokenizer.eos_token_id
        lead = " " if opening.endswith(" ") and not asking.endswith(" ") else ""
        return ChatTemplate(before, after, asking[-12:], lead, end)

    def prompt_tokens(
        self, prompt: str | None = None, shape: tuple[int, int] = (48, 64)
    ) -> tuple[list[int], list[int]]:
        """The tokens before and after the picture."""
        tokens = self.inputs([np.zeros((*shape, 3), dtype=np.uint8)], prompt=prompt)["input_ids"][0]
        picture = self.picture_in(tokens)
        return tokens[: picture.start].tolist(), tokens[picture.stop :].tolist()

    def _request(self, prompt: str | None = None, **picture: Any) -> dict[str, Any]:
        text = {"type": "text", "text": prompt or self.table.prompt}
        return {"role": "user", "content": [{"type": "image", **picture}, text]}
