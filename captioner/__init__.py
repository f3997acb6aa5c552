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
    from captioner.teaching.roster import forget_name as forget_name
    from captioner.teaching.roster import list_names as list_names
    from captioner.teaching.roster import rename_name as rename_name
    from captioner.teaching.teach import teach as teach
    from captioner.training.steps import train as train

__all__, __getattr__ = lazy_exports(
    __name__,
    {
        "Captioner": "captioner.inference",
        "evaluate": "captioner.evaluation",
        "extract_features": "captioner.preparing",
        "forget_name": "captioner.teaching.roster",
        "import_features": "captioner.preparing",
        "list_names": "captioner.teaching.roster",
        "rename_name": "captioner.teaching.roster",
        "run_experiment": "captioner.experiments.running",
        "run_status": "captioner.status",
        "score_files": "captioner.metrics.results",
        "teach": "captioner.teaching.teach",
        "train": "captioner.training.steps",
    },
)
