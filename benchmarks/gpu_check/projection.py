"""The hours that the paper's schedule would take on full COCO, at the measured speeds."""

from benchmarks.gpu_check.table import Line
from captioner.families.presets import presets_of
from captioner.training.forecast import CONSTRAINED_COST

TRAIN, PARTIAL, VALIDATION, PAIRS = 82_783, 12_589, 20_252, 8 * 2400  # photos, in held-out COCO


def line(cross_entropy: float, scst: float, decode: float, encode: float | None = None) -> Line:
    """From the seconds for an update on 100 captions, for one on 100 photos, and to caption and to encode a photo."""
    paper = presets_of("updown")["paper"]
    first, second, rounds = paper["step1"], paper["step2"], paper["step3"]["rounds"]
    validations = first["validations"] + second["validations"] + rounds * paper["step3"]["validations"]
    seconds = (
        cross_entropy * (first["iterations"] + second["iterations"])
        + scst * rounds * paper["variants"]["sol2"]["iterations"]
        + decode * (validations * VALIDATION + rounds * PARTIAL * (1 + CONSTRAINED_COST))
        + (encode or 0) * (TRAIN + VALIDATION + PAIRS)
    )
    return Line("The paper's schedule on full COCO", f"{seconds / 3600:.1f} hours{'' if encode else ', from features'}")
