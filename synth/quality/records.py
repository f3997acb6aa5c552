"""The two photos that a pair is made from, with the noise signals of each."""

from dataclasses import dataclass

from synth.data.records import Box, Photo, PhotoId, Rect
from synth.pairs.records import PairCaption, Signal


@dataclass(frozen=True, slots=True)
class Donor:
    """One novel object in a partial photo."""

    photo: Photo
    box: Box
    signals: tuple[Signal, ...]
    not_upright: float = 0.0  # from 0 to 1: how likely it is, as an animal, to be lying down or shown in part
    grip: tuple[float, float] | None = None  # the direction to whoever touches it in its own photo: its handle, if any
    slimness: float = 0.0  # from 0 to 1: how much slimmer it is than most of its kind
    obscurity: float = 0.0  # from 0 to 1: how much less well the judge knows its cut-out than the best ones
    faintness: float = 0.0  # the same when it is shown small

    @property
    def key(self) -> tuple[PhotoId, Rect]:
        return self.photo.id, self.box.rect


@dataclass(frozen=True, slots=True)
class Host:
    """A paired photo, in which a novel object can replace one candidate class."""

    photo: Photo
    candidate: str
    captions: tuple[PairCaption, ...]
    slots: tuple[Box, ...]  # the candidate's boxes that get a novel object, largest first
    removed: tuple[Box, ...]  # the slots, and the candidate's other boxes that are only erased
    others: tuple[Box, ...]  # every box that is not removed
    protected: tuple[Box, ...]  # people and named objects that a paste must not bury
    in_front: tuple[Box, ...]  # those that are painted back over the paste
    signals: tuple[Signal, ...]
    holder: Box | None = None  # who holds the novel object, if a caption says that someone does
    riders: tuple[Box, ...] = ()  # what a caption may have on it
    upright: bool = False  # a caption has it standing or walking

    @property
    def key(self) -> tuple[PhotoId, str]:
        return self.photo.id, self.candidate
