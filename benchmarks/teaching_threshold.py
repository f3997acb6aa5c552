"""The recogniser at each threshold, leaving out one of each subject's three photos in turn.

Each group of ten is taught alone, so that the other group's photos and the look-alikes can only bring false names.
"""

import numpy as np

from benchmarks.subjects import f1_line, lesson_without, look_alikes, parser, read_subjects, temporary_index
from captioner.names.lesson import scenes_of
from captioner.names.recognising import Recogniser
from captioner.names.scenes import RecognitionModels
from captioner.names.store import Taught
from captioner.settings import NameSettings
from synth import Workspace


def main():
    options = parser(__doc__).parse_args()
    index, models, default = temporary_index(), RecognitionModels(Taught(), None), NameSettings().threshold
    subjects = read_subjects(options.subjects, index, models)
    halves = look_alikes(Workspace.open(options.workspace).catalog, options.subjects)
    library, others = (list(scenes_of(paths, index, models, "Look-alikes")) for paths in halves)
    for with_library, thresholds in (
        (False, sorted({0.7, 0.73, 0.76, 0.78, 0.8, 0.82, 0.85, default})),
        (True, (0.73,)),
    ):
        counts = {threshold: np.zeros(2, int) for threshold in thresholds}
        for left_out in range(3):
            for group in "ab":
                lessons = [
                    lesson_without(each, left_out, models, thresholds[0]) for each in subjects if each["group"] == group
                ]
                for lesson in lessons if with_library else ():
                    lesson.study(library)
                recogniser = Recogniser([lesson.name for lesson in lessons])
                cases = [*((s["scenes"][left_out], s["name"]) for s in subjects), *((scene, None) for scene in others)]
                for scene, truth in cases:
                    for threshold in thresholds:
                        said = [each.name.name for each in recogniser.recognise(scene, threshold)]
                        counts[threshold] += said.count(truth), len(said) - said.count(truth)
        for threshold, (right, wrong) in counts.items():
            print(f1_line(f"{threshold:.2f}{', with the library' * with_library}", right, wrong, 3 * len(subjects)))


if __name__ == "__main__":
    main()
