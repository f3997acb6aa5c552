import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from synth.data.boxes import StoredBox, clipped
from synth.data.masks import bounds_of, encode_mask, mask_of, tidy_segmentation
from synth.data.records import Box, Rect

masks = arrays(bool, st.tuples(st.integers(1, 40), st.integers(1, 40)))
coordinates = st.integers(-30, 60)
json_values = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=8), lambda inner: st.lists(inner, max_size=8)
)


def box_with(segmentation):
    return Box(1, "cake", Rect(0, 0, 1, 1), segmentation=segmentation)


def clip(rect, size):
    return Rect(*clipped(np.array([rect], float), np.array([size], float))[0].tolist())


@given(st.tuples(coordinates, coordinates, coordinates, coordinates), st.tuples(st.integers(1, 40), st.integers(1, 40)))
def test_a_clipped_box_holds_the_pixels_that_box_and_photo_share(rect, size):
    def pixels(x, y, width, height):
        return set(itertools.product(range(int(x), int(x + width)), range(int(y), int(y + height))))

    assert pixels(*clip(rect, size)) == pixels(*rect) & pixels(0, 0, *size)


@given(st.tuples(*[st.floats(0, 100)] * 4))
def test_a_box_inside_keeps_its_numbers(rect):
    assert clip(rect, (200, 200)) == rect


@given(masks)
def test_both_run_length_spellings_give_the_mask_back(mask):
    height, width = mask.shape
    runs = [0] * int(mask[0, 0]) + [len(list(run)) for _, run in itertools.groupby(mask.T.flat)]
    listed = tidy_segmentation({"size": [height, width], "counts": runs})
    assert listed == encode_mask(mask)
    decoded = mask_of(StoredBox.of(box_with(listed)).unpacked(), width, height)
    assert np.array_equal(decoded, mask) if mask.any() else decoded is None


@given(st.integers(0, 20), st.integers(0, 20), st.integers(1, 30), st.integers(1, 30))
def test_a_rectangular_polygon_fills_its_box(x, y, width, height):
    polygon = [[x, y, x + width, y, x + width, y + height, x, y + height], [1, 1, 9, 9]]
    expected = np.zeros((30, 40), bool)
    expected[y : y + height, x : x + width] = True
    assert np.array_equal(mask_of(box_with(polygon), 40, 30), expected)
    assert bounds_of(tidy_segmentation(polygon)) == (x, y, width, height)


@given(json_values | st.fixed_dictionaries({"size": st.just([6, 8]) | json_values, "counts": json_values}))
@pytest.mark.slow
def test_any_value_gives_a_mask_of_the_photo_or_none(value):
    mask = mask_of(box_with(tidy_segmentation(value)), 8, 6)
    assert mask is None or (mask.shape == (6, 8) and mask.any())


@pytest.mark.parametrize(
    "segmentation",
    [
        [],
        [[]],
        [[1, 1, 5, 5]],
        [[1, 1, 5, 5, 3]],
        {"size": [6, 8], "counts": [3, 4]},
        {"size": [6, 8], "counts": "34"},
        {"size": [float("inf"), 8], "counts": [3, 4]},
        {"size": [8, 6], "counts": [8, 40]},
    ],
)
def test_an_unusable_mask_leaves_the_box(segmentation):
    assert mask_of(box_with(tidy_segmentation(segmentation)), 8, 6) is None


def test_masks_reach_the_catalog(coco):
    spellings = [[[0, 0, 2, 0, 2, 30, 0, 30]], [0, 0, 2, 0, 2, 30, 0, 30], {"size": [30, 40], "counts": [0, 60, 1140]}]
    spellings.append(tidy_segmentation(spellings[-1]))
    coco.instances["annotations"] += [
        {"image_id": 1, "category_id": 1, "bbox": [0, 0, 2, 30], "segmentation": one} for one in spellings
    ]
    bare, *masked = coco.init().catalog.boxes(1)
    assert bare.segmentation is None
    assert [mask_of(box, 40, 30)[:, :2].sum() for box in masked] == [60] * 4
