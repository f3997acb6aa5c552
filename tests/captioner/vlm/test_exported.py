import pytest

from captioner import Captioner
from captioner.training.exporting import export_merged


@pytest.mark.slow
def test_a_merged_folder_says_what_its_step_learnt(tuned, photo_files, tmp_path):
    export_merged(tuned, tmp_path / "merged")
    merged = Captioner(tmp_path / "merged", "cpu")
    assert "zovufel" in " ".join(merged.caption_all(photo_files))  # a made-up name that the base never saw
    assert "bus" in merged.caption(photo_files[0], must="bus")
