"""The model side of PS-NOC: features, training, decoding and scores. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from synth.core.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from captioner.api import Captioner as Captioner
    from captioner.experiments.running import run_experiment as run_experiment
    from captioner.metrics.results import score_files as score_files
    from captioner.names.questions import answer as answer
    from captioner.names.questions import questions as questions
    from captioner.names.roster import forget_name as forget_name
    from captioner.names.roster import list_names as list_names
    from captioner.names.roster import rename_name as rename_name
    from captioner.names.teach import teach as teach
    from captioner.training.evaluation import evaluate as evaluate
    from captioner.training.preparing import extract_features as extract_features
    from captioner.training.preparing import import_features as import_features
    from captioner.training.status import run_status as run_status
    from captioner.training.steps import train as train

__all__, __getattr__ = lazy_exports(__name__, __file__)
