"""What an engine is: it takes photos and the words to include, and returns sentences."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Request(NamedTuple):
    must: tuple[str, ...] = ()  # objects or phrases, each to be named in any of its forms
    one_of: tuple[tuple[str, ...], ...] = ()  # a word of each group is used, unless the model can say none
    names: tuple[tuple[str, str], ...] = ()  # each with its kind, from left to right, to be put into `draft`
    draft: str = ""  # the engine's own answer to the request without `one_of` and `names`


class Caption(NamedTuple):
    text: str
    doubtful: bool = False  # it may be false, so people should read it first
    problem: str | None = None  # why this photo has none, with the remedy. A fault of the whole run is raised instead.


class Engine(Protocol):
    """It loads its model when it is first asked for a caption."""

    first_batch: int = 1  # the number of photos that take no longer than one does
    takes_names: bool = False  # whether a request may have `names`, for a sentence that psnoc cannot put them into

    @property
    def fingerprint(self) -> str:
        """Of all that decides a caption, apart from the photo and the request."""

    @property
    def batch_size(self) -> int:
        """The number of photos past which a larger batch gains nothing. Asking may load the model."""

    def caption(self, photos: Sequence["NDArray[np.uint8]"], requests: Sequence[Request]) -> list[Caption]: ...
