"""What teaching all the subjects does to the captions of 300 validation photos that show none of them."""

from benchmarks.subjects import lesson_without, parser, read_subjects
from captioner.decoding.captions import describe
from captioner.engines.loading import ready_model
from captioner.features.extraction import features_of
from captioner.metrics.report import score_split
from captioner.names.named_captions import named_captions
from captioner.names.recognising import Recogniser
from captioner.names.scenes import Scene, eyes_for
from captioner.names.store import Taught
from captioner.settings import NameSettings
from captioner.training.choosing import some_of
from synth import Workspace
from synth.core.devices import choose_device
from synth.data.photos import read_photo


def main():
    options = parser(__doc__).parse_args()
    workspace, device, threshold = Workspace.open(options.workspace), choose_device(), NameSettings().threshold
    catalog, eyes = workspace.catalog, eyes_for(Taught(), device)
    subjects = read_subjects(options.subjects, eyes)
    recogniser = Recogniser([lesson_without(each, None, eyes, threshold).name for each in subjects])
    photos, named = some_of(catalog.photos("val"), 300), {}
    for photo in photos:
        if names := [each.name for each in recogniser.recognise(Scene(read_photo(photo), eyes), threshold)]:
            named[photo] = names
    print(f"A false name in {len(named)} of {len(photos)} photos.")
    # CIDEr is a mean over photos, so a caption that stays the same plays no part in the difference.
    before, after = ({photo.id: "a photo" for photo in photos} for _ in range(2))
    model = ready_model(None, device, workspace)
    for photo, names in named.items():
        table, [row] = features_of([photo], workspace.root, model.encoder, device)
        [before[photo.id]], [after[photo.id]] = (
            describe(model, [table[row]]),
            named_captions(model, [table[row]], [names]),
        )
        print(f"  {photo.id}: {before[photo.id]} → {after[photo.id]}")
    references = {key: catalog.captions_of(key) for key in before}
    old, new = (score_split(each, references, set(), catalog.f1_matcher()) for each in (before, after))
    print(f"CIDEr changes by {new['in_domain']['cider'] - old['in_domain']['cider']:+.2f}.")


if __name__ == "__main__":
    main()
