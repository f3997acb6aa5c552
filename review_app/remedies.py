"""A message as the app shows it: its cause, and words and buttons where a terminal would name a command."""

from typing import Any

from review_app.uploads import without_folders
from synth.core.errors import Remedy, UserError

Button = dict[str, Any]


def link(label: str, view: str, **query: str) -> Button:
    return {"type": "go", "label": label, "to": {"view": view, **query}}


def button(label: str, view: str, event: str, **fields: object) -> Button:
    """Sends the event to that view's `act`, from whichever page shows the button."""
    return {"type": event, "view": view, "label": label, **fields}


# For each `Remedy.action`: words to follow the cause, and buttons. The remedy's `about` fills the braces in the words,
# and goes along with each button's event.
OFFERS: dict[str, tuple[str, list[Button]]] = {
    # Names and captions
    "teach": ("", [link("Teach a name", "teach")]),
    "draw-box": ("", [button("Draw its box", "teach", "open-crop")]),
    "remove-photo": ("", [button("Remove that photo", "teach", "remove")]),
    "mend-table": ("Mend it, or move it away.", []),
    # Data and kinds
    "begin": ("", [link("Add a kind", "kinds"), link("Choose captioned data", "data")]),
    "choose-data": ("", [link("Choose the data", "data")]),
    "choose-novel": ("Choose among the objects that the data holds.", [link("Choose the objects", "data")]),
    "read-data": ("Nothing will be lost.", [button("Read the data again", "data", "read-again")]),
    "data-moved": ("If it has moved, choose its new folder. Nothing will be lost.", [link("Choose the data", "data")]),
    "additions-lost": ("Restore it. Or move it aside, read the data and add the kinds again.", []),
    "add-kind": ("Photos with no captions can teach a kind.", [link("Add a kind", "kinds")]),
    "add-photos": ("", [link("Add photos of it", "kinds")]),
    "library": ("", [link("Add to the library", "kinds")]),
    # Pairs
    "generate": ("", [link("Make pairs", "pairs")]),
    "fewer-pairs": ("Lower K, or make room on the disk.", []),
    "flag-and-top-up": ("Flag them, and top up.", []),
    "review": ("", [link("Review the pairs", "inspect")]),
    # Training
    "train": ("", [link("Go to training", "train")]),
    "evaluate": ("Evaluate the step again.", [link("Go to training", "train")]),
    "new-run": ("", [button("Start a new run", "train", "new-run")]),
    "train-anew": ("", [button("Train it anew", "train", "restart"), button("Start a new run", "train", "new-run")]),
    "lower-rate": ("Lower the step's rate in psnoc.toml.", [button("Train it anew", "train", "restart")]),
    "own-features": (
        "The pretrained model needs no such features. Choose it for a new run.",
        [button("Start a new run", "train", "new-run")],
    ),
    # Pretrained models
    "update-model": ("Or take its newest revision as docs/models.md describes, and train or teach again.", []),
    "download-again": ("Delete {folder}, and try again.", []),
    "sign-in": ("Then sign in to Hugging Face on this machine, and try again.", []),
    # The machine
    "any-device": ("Take the device out of psnoc.toml, and psnoc chooses one that works.", []),
    "free-memory": ("Close other programs, and try again.", []),
    "make-room": ("Make room on the disk, and try again.", []),
}


def explained(text: str, remedy: Remedy | None = None) -> dict[str, Any]:
    """`text` may end in the remedy's advice, as it does in a terminal."""
    remedy = remedy or Remedy("")
    words, buttons = OFFERS.get(remedy.action, ("", []))
    text = f"{text.removesuffix(remedy.advice).rstrip()} {words.format(**remedy.about)}".rstrip()
    return {"text": without_folders(text), "buttons": [{**remedy.about, **each} for each in buttons]}


def of_error(error: UserError | OSError) -> dict[str, Any]:
    return explained(str(error), error.remedy if isinstance(error, UserError) else None)
