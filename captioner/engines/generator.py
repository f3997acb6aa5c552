"""A loaded model of transformers, which answers through its own processor, chat template and `generate`."""

import gc
from collections.abc import Sequence
from typing import Any

import torch
from PIL.Image import Image

from captioner.engines.engine import Request
from captioner.engines.nudging import Nudge
from captioner.engines.prompting import Prompter
from captioner.engines.replies import Reply, answer_in
from synth.core.errors import UserError
from synth.core.hardware import compute_dtype, is_out_of_memory
from synth.core.pretrained import Pretrained

# The limits in tokens. They are there to stop a small model that loops.
FOR_A_SENTENCE, FOR_A_PROMPT, FOR_THINKING = 96, 512, 4096
# Options of image processors. Tiles cost up to 17 times as much, and add little to a caption.
_TILING = ("do_image_splitting", "crop_to_patches", "do_pan_and_scan")
# Models with no chat template caption a picture that comes alone, or with the words that they were trained on.
_TASKS = {
    "florence2": "<CAPTION>",
    "instructblip": "A short image caption:",
    "kosmos-2": "An image of",
    "paligemma": "caption en",
}


class Generator:
    def __init__(self, source: Pretrained, device: torch.device, tiles: bool) -> None:
        import transformers

        self._name, config = source.name, source.part(transformers.AutoConfig)
        if type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            kind = f"a {config.model_type} model, not an image-text-to-text model"
            raise UserError(f"'{source.name}' is {kind}. Give --model one that describes pictures.")
        self._processor = processor = source.part(transformers.AutoProcessor)
        self._tokenizer = getattr(processor, "tokenizer", processor)
        if self._tokenizer is processor:  # an encoder and a decoder that were joined have no processor for both
            self._processor = source.part(transformers.AutoImageProcessor)
        for option in () if tiles else _TILING:
            if hasattr(getattr(processor, "image_processor", None), option):
                setattr(processor.image_processor, option, False)
        self._template, self._task = getattr(self._processor, "chat_template", None), _TASKS.get(config.model_type)
        gc.collect()  # networks have reference cycles, so an unused one would stay in memory beside this one
        dtype = compute_dtype(device) if device.type == "cpu" else "auto"
        self._network = source.network(transformers.AutoModelForImageTextToText, device, dtype)
        self.batch_size = 4 if device.type == "cpu" else 16
        self._thinks_unasked = False  # its template does not begin the thinking, but the model was seen to
        ends = self._network.generation_config.eos_token_id, self._tokenizer.eos_token_id, self._tokenizer.sep_token_id
        self._ends = {token for each in ends for token in (each if isinstance(each, list) else [each])} - {None}

    def replies(self, pictures: Sequence[Image], request: Request, prompter: Prompter) -> list[Reply]:
        """The batch halves when memory runs out."""
        replies = list[Reply]()
        while batch := pictures[len(replies) : len(replies) + self.batch_size]:
            try:
                replies += self._generated(batch, request, prompter)
            except Exception as error:  # each model raises its own
                if not is_out_of_memory(error):
                    cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
                    remedy = "Choose another --model, or serve it and pass --server"
                    raise UserError(f"The model '{self._name}' could not caption: {cause}. {remedy}.") from error
                if len(batch) == 1:
                    remedy = "Lower captioning.longest_side, or use a smaller model or another device"
                    raise UserError(f"There is too little memory to caption with '{self._name}'. {remedy}.") from None
                self.batch_size = len(batch) // 2
        return replies

    @torch.inference_mode()
    def _generated(self, pictures: Sequence[Image], request: Request, prompter: Prompter) -> list[Reply]:
        network, inputs = self._network, self._inputs(pictures, request, prompter)
        opening = self._tokenizer.decode(inputs["input_ids"][0, -4:]) if "input_ids" in inputs else ""
        thinks = opening.rstrip().endswith("<think>")
        most = FOR_THINKING if thinks or self._thinks_unasked else FOR_A_PROMPT if prompter.prompt else FOR_A_SENTENCE
        wanted = prompter.wanted(request)
        nudge = Nudge(self._tokenizer, self._ends, wanted, prompter, thinks)
        options = {"do_sample": False, "max_new_tokens": most} | ({"num_beams": 1} if wanted else {})
        inputs = inputs.to(network.device, dtype=network.dtype)
        output = network.generate(**inputs, **options, logits_processor=[nudge], num_return_sequences=1)
        replies = []
        for tokens in getattr(output, "sequences", output)[:, nudge.start :].tolist():
            text = "<think>" * thinks + self._tokenizer.decode(tokens, skip_special_tokens=True)
            replies.append(Reply(text, is_cut=len(tokens) >= most and self._ends.isdisjoint(tokens)))
        if most < FOR_THINKING and any(each.is_cut and answer_in(each.text) != each.text for each in replies):
            self._thinks_unasked = True
            return self._generated(pictures, request, prompter)
        return replies

    def _inputs(self, pictures: Sequence[Image], request: Request, prompter: Prompter) -> Any:
        if not self._template:
            text = prompter.prompt or self._task
            texts = {"text": [text] * len(pictures)} if text else {}
            return self._processor(images=[*pictures], **texts, return_tensors="pt")
        question = {"type": "text", "text": prompter.question(request)}
        chats = [[{"role": "user", "content": [{"type": "image", "image": each}, question]}] for each in pictures]
        return self._processor.apply_chat_template(
            chats,
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"padding": len(chats) > 1, "padding_side": "left"},
            **({"enable_thinking": False} if "enable_thinking" in str(self._template) else {}),
        )
