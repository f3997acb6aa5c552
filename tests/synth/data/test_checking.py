import json


def test_a_clean_workspace(coco, synth):
    result = synth("check", "--workspace", coco.init().root, "--json")
    assert result.exit_code == 0
    assert json.loads(result.stdout) == {
        "images": 8,
        "annotations": 16,
        "categories": 4,
        "problems": [],
        "splits": {"paired": 2, "partial": 2, "val": 2, "test": 2, "val_out_of_domain": 1, "test_out_of_domain": 1},
    }


def test_every_problem_is_reported_in_one_run(coco, synth):
    root = coco.init().root
    coco.instances["images"].append({"id": 2, "file_name": "other.jpg"})
    coco.instances["annotations"] += [
        {"image_id": 99, "category_id": 1, "bbox": [1, 1, 2, 2]},
        {"image_id": 1, "category_id": 77, "bbox": [1, 1, 2, 2]},
        {"image_id": 1, "category_id": 1, "bbox": [1, 1, 0, 2]},
    ]
    coco.captions["annotations"].append({"image_id": 4, "caption": " "})
    coco.lists["test"] += [1, 55]
    coco.save()
    (coco.root / "images/6.jpg").unlink()
    result = synth("check", "--workspace", root, "--json")
    assert result.exit_code == 1
    assert {problem["code"]: problem["items"] for problem in json.loads(result.stdout)["problems"]} == {
        "repeated-id": [2],
        "unknown-photo": [99],
        "unknown-class": [77],
        "empty-box": [1],
        "blank-caption": [4],
        "two-splits": [1],
        "unknown-id": [55],
        "missing-photo": ["6.jpg"],
    }


def test_a_stale_catalog_and_a_wrong_setting_are_problems(coco, synth):
    root = coco.init().root
    assert "Did you mean 'generate.k'" in synth("check", "--workspace", root, "--set", "generate.kk=1").stdout
    coco.lists["train"].pop()
    coco.save()
    assert "Run `synth init` again" in synth("check", "--workspace", root).stdout


def test_one_file_needs_no_workspace(coco, synth):
    coco.instances["images"][0]["file_name"] = "../x.jpg"
    coco.save()
    report = json.loads(synth("check", coco.file("instances"), "--json").stdout)
    assert (report["images"], report["annotations"], report["categories"]) == (8, 8, 4)
    assert [problem["code"] for problem in report["problems"]] == ["outside-folder"]


def test_every_tool_export_reads(shared, synth):
    files = sorted((shared / "tool-exports").glob("*.json"))
    assert files
    for file in files:
        counts = {key: len(json.loads(file.read_text())[key]) for key in ("images", "annotations", "categories")}
        assert json.loads(synth("check", file, "--json").stdout) == counts | {"problems": []}, file
