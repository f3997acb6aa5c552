"""The recogniser at each threshold, leaving out one of each subject's three photos in turn.

Each group of ten is taught alone, so that the other group's photos and the look-alikes can only bring false names.
"""

import numpy as np

from benchmarks.subjects import f1_line, lesson_without, look_alikes, parser, read_subjects
from captioner.names.lesson import Shot, shots_of
from captioner.names.recognising import Recogniser
from captioner.names.scenes import Scene, eyes_for
from captioner.names.store import Taught
from captioner.settings import NameSettings
from synth import Workspace
from synth.core.devices import choose_device
from synth.data.photos import read_photo


def main():
    options = parser(__doc__).parse_args()
    eyes, default = eyes_for(Taught(), choose_device()), NameSettings().threshold
    subjects = read_subjects(options.subjects, eyes)
    halves = look_alikes(Workspace.open(options.workspace).catalog, options.subjects)
    library, others = (list(shots_of(paths, eyes, "Look-alikes")) for paths in halves)
    for with_library, thresholds in (
        (False, sorted({0.7, 0.73, 0.76, 0.78, 0.8, 0.82, 0.85, default})),
        (True, (0.73,)),
    ):
        counts = {threshold: np.zeros(2, int) for threshold in thresholds}
        for left_out in range(3):
            for group in "ab":
                lessons = [
                    lesson_without(each, left_out, eyes, thresholds[0]) for each in subjects if each["group"] == group
                ]
                for lesson in lessons if with_library else ():
                    lesson.study(library)
                recogniser = Recogniser([lesson.name for lesson in lessons])
                cases = [*((s["shots"][left_out], s["name"]) for s in subjects), *((shot, None) for shot in others)]
                for shot, truth in cases:
                    for threshold in thresholds:
                        said = [each.name.name for each in recogniser.recognise(shot.scene, threshold)]
                        counts[threshold] += said.count(truth), len(said) - said.count(truth)
        for threshold, (right, wrong) in counts.items():
            print(f1_line(f"{threshold:.2f}{', with the library' * with_library}", right, wrong, 3 * len(subjects)))

    recogniser, both = Recogniser([lesson_without(each, 2, eyes, default).name for each in subjects]), 0
    for pair in zip(subjects, [*subjects[1:], subjects[0]], strict=True):
        scene = Scene(side_by_side([each["shots"][2] for each in pair]), eyes)
        both += [each.name.name for each in recogniser.recognise(scene, default)] == [each["name"] for each in pair]
    print(f"Two left-out photos side by side: both named, and no other, in {both} of {len(subjects)}")


def side_by_side(shots: list[Shot]):
    photos = [read_photo(shot.path) for shot in shots]
    return np.hstack([photo[: min(map(len, photos))] for photo in photos])


if __name__ == "__main__":
    main()
