"""The data side of PS-NOC: workspaces, synthetic pairs and their curation. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from synth.errors import UserError
from synth.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from synth.data.adding.add_object import add_object
    from synth.data.checking import check_file, check_workspace
    from synth.data.creation import init_workspace
    from synth.data.downloading.coco2014 import download_coco
    from synth.data.splits import split_by_captions
    from synth.generation.generate import generate
    from synth.publishing.card import write_card
    from synth.publishing.export import export_pairs
    from synth.quality.agreement import score_pairs
    from synth.rewriting.rewriter import Rewriter
    from synth.workspace import Workspace

__all__ = [
    "Rewriter",
    "UserError",
    "Workspace",
    "add_object",
    "check_file",
    "check_workspace",
    "download_coco",
    "export_pairs",
    "generate",
    "init_workspace",
    "score_pairs",
    "split_by_captions",
    "write_card",
]
__getattr__ = lazy_exports(
    __name__,
    {
        "Rewriter": "synth.rewriting.rewriter",
        "Workspace": "synth.workspace",
        "add_object": "synth.data.adding.add_object",
        "check_file": "synth.data.checking",
        "check_workspace": "synth.data.checking",
        "download_coco": "synth.data.downloading.coco2014",
        "export_pairs": "synth.publishing.export",
        "generate": "synth.generation.generate",
        "init_workspace": "synth.data.creation",
        "score_pairs": "synth.quality.agreement",
        "split_by_captions": "synth.data.splits",
        "write_card": "synth.publishing.card",
    },
)
