"""Results: the captions of evaluated steps, side by side."""

from dataclasses import asdict
from typing import Any

import streamlit as st

from review_app import panel, session
from synth.review.browsing import page_within
from synth.review.previews import THUMBNAIL_SIDE, photo_preview
from synth.review.results import OUTCOMES, SPLITS, Comparison, Split, evaluated_steps

PHOTOS_PER_PAGE = 12
MOST_STEPS = 5


def show() -> None:
    workspace = session.workspace()
    if not (splits := [split for split in SPLITS if evaluated_steps(workspace.root, split)]):
        text = "Each step that you train and evaluate shows up here."
        panel.message("Nothing has been evaluated yet", text, "captioner eval")
        return
    linked: dict[str, Any] = {"bind": "query-params", "on_change": panel.turn_to_page}
    columns = st.columns([5, 1.5, 1.5, 1])
    split = columns[3].selectbox("Split", splits, key="split", **linked)
    files, comparison = evaluated_steps(workspace.root, split), _comparison(split, session.settings_stamp())
    steps = columns[0].multiselect(
        "Runs and steps", list(files), list(files)[:MOST_STEPS], key="steps", max_selections=MOST_STEPS, **linked
    )
    novel = columns[1].selectbox("Object", comparison.objects, None, placeholder="Any", key="object", **linked)
    outcome = columns[2].selectbox(
        "Outcome of the last step", OUTCOMES, None, placeholder="Any", key="outcome", **linked
    )

    panel.handle(lambda event: panel.turn_to_page(event.get("number", 1)))
    paths = [files[step] for step in steps]
    rows = comparison.rows(paths, novel, outcome)
    page, pages = page_within(panel.page_number(), len(rows), PHOTOS_PER_PAGE)
    panel.show(
        "results",
        steps=steps,
        tallies=comparison.tallies(paths, novel),
        rows=[
            {
                **asdict(row),
                "photo_id": str(row.photo_id),
                "picture": asdict(photo_preview(session.photo, row.photo_id, THUMBNAIL_SIDE)),
            }
            for row in rows[(page - 1) * PHOTOS_PER_PAGE : page * PHOTOS_PER_PAGE]
        ],
        matching=len(rows),
        page=page,
        pages=pages,
    )


@st.cache_resource(max_entries=len(SPLITS), show_spinner=False)
def _comparison(split: Split, stamp: int) -> Comparison:
    return Comparison(session.workspace().catalog, split)
