"""How many of 300 validation photos that show no subject get a name, with all the subjects taught."""

from benchmarks.subjects import lesson_without, parser, read_subjects, temporary_index
from captioner.names.lesson import scenes_of
from captioner.names.recognising import Recogniser
from captioner.names.scenes import RecognitionModels
from captioner.names.store import Taught
from captioner.settings import NameSettings
from captioner.training.choosing import some_of
from synth import Workspace


def main():
    options = parser(__doc__).parse_args()
    index, models, threshold = temporary_index(), RecognitionModels(Taught(), None), NameSettings().threshold
    subjects = read_subjects(options.subjects, index, models)
    recogniser = Recogniser([lesson_without(each, None, models, threshold).name for each in subjects])
    paths, named = [photo.path for photo in some_of(Workspace.open(options.workspace).catalog.photos("val"), 300)], 0
    for scene in scenes_of(paths, index, models, "Validation photos"):
        if names := [each.name.name for each in recogniser.recognise(scene, threshold)]:
            named += 1
            print(f"  {scene.photo.file}: {', '.join(names)}")
    print(f"A false name in {named} of {len(paths)} photos.")


if __name__ == "__main__":
    main()
