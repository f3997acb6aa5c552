"""Each family beside the plain way, as the two speed benchmarks time it."""

from collections.abc import Iterator

from benchmarks.gpu_check import projection
from benchmarks.gpu_check.setup import Setup
from benchmarks.gpu_check.table import Line
from benchmarks.pretrained_speed import Rivals
from captioner.families.registry import save_model
from captioner.families.updown.settings import ModelSettings
from synth.core.hardware import compute_dtype


def vlm(setup: Setup) -> Iterator[Line]:
    save_model(setup.untrained("vlm", setup.device), folder := setup.folder / "adapter")
    rivals, catalog = Rivals(setup.workspace("vlm"), folder, setup.device), setup.data.catalog
    photos = setup.photos(4 if setup.tiny else 32)
    captions = [catalog.captions_of(photo.id) for photo in catalog.photos("paired")[:4]]
    for title, ways in {
        f"Captioning {len(photos)} photos, against `generate`": rivals.captioning(photos, beam=3),
        "An update on 4 photos, against peft": rivals.training(photos[:4], captions),
    }.items():
        plain, from_photos, from_store = setup.timed(*ways.values())
        yield Line(title, plain=plain, ours=from_photos)
        yield Line("The same, already encoded", plain=plain, ours=from_store)


def updown(setup: Setup) -> Iterator[Line]:
    from benchmarks import training_speed  # its plain reward needs pycocoevalcap

    sizes, batch = ((ModelSettings(hidden=32, attention=16), 32, 200), 4) if setup.tiny else ((), training_speed.BATCH)
    network = training_speed.network_that_stops(*sizes).to(setup.device)
    network.compute_dtype = compute_dtype(setup.device)
    work, for_each = training_speed.workloads(network, setup.device, batch), []
    titles = {"xe": "A cross-entropy update", "scst": "An SCST-F1 update", "cbs, 1 constraint": "Constrained search"}
    for kind, title in titles.items():
        plain, ours = setup.timed(*work[kind])
        for_each.append(ours / batch)
        yield Line(f"{title} on {batch} photos, against the fp32 reference", plain=plain, ours=ours)
    yield projection.line(100 * for_each[0], 100 * for_each[1], for_each[2])
