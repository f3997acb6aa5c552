"""The data side of PS-NOC: workspaces, synthetic pairs and their curation. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from synth.core.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from synth.core.errors import UserError as UserError
    from synth.core.events import listening as listening
    from synth.data.downloading.coco2014 import download_coco as download_coco
    from synth.data.splits import split_by_captions as split_by_captions
    from synth.generation.generate import generate as generate
    from synth.intake.adding.add_object import add_object as add_object
    from synth.intake.checking import check_file as check_file
    from synth.intake.checking import check_workspace as check_workspace
    from synth.intake.creation import init_workspace as init_workspace
    from synth.publishing.card import write_card as write_card
    from synth.publishing.export import export_pairs as export_pairs
    from synth.quality.agreement import score_pairs as score_pairs
    from synth.rewriting.rewriter import Rewriter as Rewriter
    from synth.workspace import Workspace as Workspace

__all__, __getattr__ = lazy_exports(__name__, __file__)
