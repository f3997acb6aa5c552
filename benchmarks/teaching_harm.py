"""What teaching all the subjects does to the captions of 300 validation photos that show none of them."""

from benchmarks.subjects import lesson_without, parser, read_subjects
from captioner.decoding.captions import describe
from captioner.features.extraction import features_of
from captioner.loading import ready_model
from captioner.metrics.report import score_split
from captioner.settings import NameSettings
from captioner.teaching.named_captions import named_captions
from captioner.teaching.recognising import Recogniser
from captioner.teaching.scenes import Scene, eyes_for
from captioner.teaching.store import Taught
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
    photos, model = some_of(catalog.photos("val"), 300), ready_model(None, device, workspace)
    table, rows = features_of(photos, workspace.root, model.encoder, device)
    before = dict(zip([photo.id for photo in photos], describe(model, [table[row] for row in rows]), strict=True))
    changed = {}
    for photo, row in zip(photos, rows, strict=True):
        if names := [each.name for each in recogniser.recognise(Scene(read_photo(photo), eyes), threshold)]:
            [changed[photo.id]] = named_captions(model, [table[row]], [names])
            print(f"  {photo.id}: {changed[photo.id]}")
    references = {key: catalog.captions_of(key) for key in before}
    scores = [score_split(each, references, set(), catalog.f1_matcher()) for each in (before, before | changed)]
    print(f"A false name in {len(changed)} of {len(photos)} photos.")
    print("CIDEr before and after: " + ", ".join(f"{each['in_domain']['cider']:.1f}" for each in scores))


if __name__ == "__main__":
    main()
