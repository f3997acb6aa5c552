"""The model side of PS-NOC: features, training, decoding and scores. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from synth.core.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from captioner.evaluation import evaluate as evaluate
    from captioner.experiments.running import run_experiment as run_experiment
    from captioner.inference import Captioner as Captioner
    from captioner.metrics.results import score_files as score_files
    from captioner.preparing import extract_features as extract_features
    from captioner.preparing import import_features as import_features
    from captioner.status import run_status as run_status
    from captioner.training.steps import train as train

__all__, __getattr__ = lazy_exports(
    __name__,
    {
        "Captioner": "captioner.inference",
        "evaluate": "captioner.evaluation",
        "extract_features": "captioner.preparing",
        "import_features": "captioner.preparing",
        "run_experiment": "captioner.experiments.running",
        "run_status": "captioner.status",
        "score_files": "captioner.metrics.results",
        "train": "captioner.training.steps",
    },
)
