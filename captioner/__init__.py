"""The model side of PS-NOC: features, training, decoding and scores. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from synth.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from captioner.evaluation import evaluate
    from captioner.experiments.running import run_experiment
    from captioner.features.preparing import extract_features, import_features
    from captioner.inference import Captioner
    from captioner.metrics.results import score_files
    from captioner.status import run_status
    from captioner.training.steps import train

__all__ = [
    "Captioner",
    "evaluate",
    "extract_features",
    "import_features",
    "run_experiment",
    "run_status",
    "score_files",
    "train",
]
__getattr__ = lazy_exports(
    __name__,
    {
        "Captioner": "captioner.inference",
        "evaluate": "captioner.evaluation",
        "extract_features": "captioner.features.preparing",
        "import_features": "captioner.features.preparing",
        "run_experiment": "captioner.experiments.running",
        "run_status": "captioner.status",
        "score_files": "captioner.metrics.results",
        "train": "captioner.training.steps",
    },
)
