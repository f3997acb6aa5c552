"""Three ways to teach ten subjects from two photos each, judged on the third photo and on look-alikes."""

import re
import tempfile
import time
from pathlib import Path

from PIL import Image

from benchmarks.subjects import f1_line, lesson_without, look_alikes, parser, read_subjects
from captioner.decoding.captions import describe
from captioner.engines.loading import ready_model
from captioner.families.presets import settings_of
from captioner.features.extraction import features_of
from captioner.names.lesson import shots_of
from captioner.names.named_captions import named_captions
from captioner.names.recognising import Recogniser
from captioner.names.scenes import eyes_for
from captioner.names.store import Taught
from captioner.settings import NameSettings
from captioner.training.mixture import Mixture
from captioner.training.objectives import Example, PackedCrossEntropy
from captioner.training.update import new_optimizer, update
from synth import Workspace
from synth.core.devices import choose_device
from synth.data.photos import read_photo

LEFT_OUT, PASTES, BATCH, RATE = 2, 4, 4, 1e-3


def main():
    options = parser(__doc__).parse_args()
    workspace, device, threshold = Workspace.open(options.workspace), choose_device(), NameSettings().threshold
    eyes = eyes_for(Taught(), device)
    subjects = read_subjects(options.subjects, eyes, "a")
    halves = look_alikes(workspace.catalog, options.subjects)
    library, others = (list(shots_of(paths[::2], eyes, "Look-alikes")) for paths in halves)
    lessons = [lesson_without(each, LEFT_OUT, eyes, threshold) for each in subjects]
    cases = [*((s["shots"][LEFT_OUT], s["name"]) for s in subjects), *((shot, None) for shot in others)]

    def report(title, said):
        right = sum(truth in names for (_, truth), names in zip(cases, said, strict=True))
        print(f1_line(title, right, sum(map(len, said)) - right, len(subjects)), flush=True)

    recogniser = Recogniser([lesson.name for lesson in lessons])
    report(
        "Recogniser", [[each.name.name for each in recogniser.recognise(shot.scene, threshold)] for shot, _ in cases]
    )

    base, settings = ready_model(None, device, workspace), settings_of(workspace, "vlm")
    own = [(shot.path, one.name) for s, one in zip(subjects, lessons, strict=True) for shot in s["shots"][:LEFT_OUT]]
    with tempfile.TemporaryDirectory() as folder:
        pasted = [(path, lesson.name) for lesson in lessons for path in paste(lesson, library, eyes, Path(folder))]
        paths = [
            *(path for path, _ in own + pasted),
            *(shot.path for shot in library),
            *(shot.path for shot, _ in cases),
        ]
        table, rows = features_of(paths, workspace.root, base.encoder, device)
    regions, named = [table[row] for row in rows], len(own + pasted)
    labels = named_captions(base, regions[:named], [[name] for _, name in own + pasted])
    labels += describe(base, regions[named : -len(cases)])

    for title, count, iterations in (("LoRA on the photos", len(own), 60), ("LoRA with pastes", len(labels), 120)):
        model = type(base).begin(settings, workspace.root, [], {}, base.width, device)
        model.decoding, start = settings.decoding, time.monotonic()
        examples = [
            [Example(row, model.tokenizer.encode(text))] for row, text in zip(rows, labels[:count], strict=False)
        ]
        objective = PackedCrossEntropy(table, Mixture(examples, [], None, BATCH, [0]), 48, model.network.end)
        optimizer = new_optimizer(model.network, settings.train)
        for step in range(iterations):
            rate = RATE * min(1, (step + 1) / 5) * (1 - step / iterations)
            update(model.network, optimizer, objective, objective.batch(step), rate, 1)
        seconds = time.monotonic() - start
        captions = describe(model, regions[-len(cases) :])
        said = [[s["name"] for s in subjects if re.search(rf"\b{re.escape(s['name'])}\b", text)] for text in captions]
        report(f"{title}, {seconds:.0f} s of training", said)
        print("\n".join(f"  {truth}: {text}" for (_, truth), text in zip(cases[:16], captions, strict=False)))


def paste(lesson, library, eyes, folder):
    """Puts the subject's crops over the library's surest boxes of its kind."""
    words, crops = eyes.detector.word_vectors([lesson.name.kind]), list(lesson.crops.values())
    hosts = sorted(library, key=lambda shot: -shot.scene.survey.scores(words).max())[:PASTES]
    for number, host in enumerate(hosts):
        image, crop = Image.fromarray(read_photo(host.path)), crops[number % len(crops)]
        corners = host.scene.survey.corners[host.scene.survey.scores(words).argmax()].tolist()
        left, top, right, bottom = (round(share * side) for share, side in zip(corners, image.size * 2, strict=True))
        image.paste(crop.resize((max(1, right - left), max(1, bottom - top))), (left, top))
        image.save(path := folder / f"{lesson.name.examples[0].key}-{number}.png")
        yield path


if __name__ == "__main__":
    main()
