"""`synth download` against a server of the test's own, on loopback."""

import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

from synth.core.errors import UserError
from synth.data.downloading import coco2014, transfer
from synth.intake.creation import init_workspace
from tests.synth.core.test_disk import files_limited_to

ANNOTATIONS = "/annotations/annotations_trainval2014.zip"


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def published_files():
    Image.new("RGB", (8, 6)).save(photo := io.BytesIO(), "JPEG")
    files, annotations = {}, {}
    for subset, ids in {"train2014": range(20), "val2014": range(20, 30)}.items():
        images = [{"id": n, "file_name": f"COCO_{n}.jpg", "width": 8, "height": 6} for n in ids]
        for kind, rest in {
            "captions": {"caption": "A cake."},
            "instances": {"category_id": 1, "bbox": [4, 1, 2, 2]},
        }.items():
            entries = [{"image_id": n} | rest for n in ids]
            document = {"images": images, "annotations": entries, "categories": [{"id": 1, "name": "cake"}]}
            annotations[f"annotations/{kind}_{subset}.json"] = json.dumps(document)
        photos = {f"{subset}/{image['file_name']}": photo.getvalue() for image in images}
        files |= {f"/{name}": data for name, data in photos.items()}
        files[f"/zips/{subset}.zip"] = zipped(photos | {"../escaped.jpg": b""})
    for name, ids in {"train": range(20), "val_val": range(20, 25), "val_test": range(25, 30)}.items():
        files[f"/splits/coco2014_cocoid.{name}.txt"] = "\n".join(map(str, ids)).encode()
    return files | {ANNOTATIONS: zipped(annotations)}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.resumes else 0
        server.requests.append((self.path, start))
        if (data := server.files.get(self.path)) is None:
            return self.send_error(404)
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(data) - start))
        self.end_headers()
        self.wfile.write(data[start : server.stops.get(self.path)])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as server:
        server.request_queue_size = 32
        server.server_bind()
        server.server_activate()
        server.files, server.requests, server.stops, server.resumes = published_files(), [], {}, True
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(transfer, "PAUSE_SECONDS", 0)
        monkeypatch.setattr(coco2014, "COCO_URL", server.url)
        monkeypatch.setattr(coco2014, "LISTS_URL", f"{server.url}/splits")
        sums = {name: hashlib.md5(server.files[f"/zips/{name}.zip"]).hexdigest() for name in coco2014.MD5}
        monkeypatch.setattr(coco2014, "MD5", sums)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def counts(folder):
    catalog = init_workspace(folder.parent / "workspace", folder, folder / "splits", novel=[]).catalog
    return [catalog.count(part) for part in ("paired", "val", "test")]


def test_a_part_then_more_then_all(server, tmp_path, synth, capsys):
    folder = tmp_path / "coco"
    result = synth("download", folder, "--photos", 10, "--mirror", server.url)
    assert f"synth init --coco {folder} --splits {folder}/splits" in result.stderr
    assert counts(folder) == [7, 1, 2]
    assert "Warning" not in capsys.readouterr().err
    server.requests.clear()
    assert coco2014.download_coco(folder, 20) == 20
    assert len(server.requests) == 10
    assert coco2014.download_coco(folder, None) == 30
    assert counts(folder) == [20, 5, 5]
    assert not list(tmp_path.rglob("escaped.jpg"))
    server.requests.clear()
    assert (coco2014.download_coco(folder, None), server.requests) == (30, [])


@pytest.mark.parametrize("resumes", [True, False])
def test_a_cut_download_is_refused_and_then_carried_on(server, tmp_path, resumes):
    server.stops[ANNOTATIONS], server.resumes = 1000, resumes
    with pytest.raises(UserError, match="closed after 1,000 of"):
        coco2014.download_coco(tmp_path / "coco", 10)
    server.stops.clear()
    server.requests.clear()
    assert coco2014.download_coco(tmp_path / "coco", 10) == 10
    assert server.requests[0] == (ANNOTATIONS, 999 if resumes else 0)


def test_a_damaged_archive_is_fetched_again(server, tmp_path):
    whole = server.files[ANNOTATIONS]
    server.files[ANNOTATIONS] = whole.replace(b"A cake.", b"A lake.")
    with pytest.raises(UserError, match="arrived damaged"):
        coco2014.download_coco(tmp_path / "coco", 10)
    server.files[ANNOTATIONS] = whole
    assert coco2014.download_coco(tmp_path / "coco", 10) == 10


def test_a_missing_photo_is_listed(server, tmp_path, capsys):
    del server.files["/train2014/COCO_3.jpg"]
    assert coco2014.download_coco(tmp_path / "coco", 100) == 29
    assert "train2014/COCO_3.jpg" in capsys.readouterr().err


def test_what_does_not_fit_is_refused_before_it_is_fetched(server, tmp_path):
    with pytest.raises(UserError, match="not the expected file"):
        transfer.fetch(server.url + ANNOTATIONS, tmp_path / "a.zip", most_bytes=100)
    with pytest.raises(UserError, match="Make room"):
        transfer.require_room(tmp_path, 10**18, "This")
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_not_blamed_on_the_server(server, tmp_path):
    with pytest.raises(UserError, match=r"Could not write .*a\.zip"), files_limited_to(100):
        transfer.fetch(server.url + ANNOTATIONS, tmp_path / "a.zip", most_bytes=10**6)
    assert len(server.requests) == 1


def test_a_folder_with_other_files_is_left_alone(server, tmp_path):
    (tmp_path / "mine.txt").touch()
    with pytest.raises(UserError, match="did not put there"):
        coco2014.download_coco(tmp_path, 10)
    assert server.requests == []


def test_a_smaller_download_loses_nothing(server, tmp_path):
    coco2014.download_coco(folder := tmp_path / "coco", 20)
    assert (coco2014.download_coco(folder, 10), counts(folder)) == (20, [14, 2, 4])


@pytest.mark.parametrize(
    ("path", "spoil", "photos", "cause"),
    [
        ("/val2014/COCO_20.jpg", lambda _: b"\n<!DOCTYPE html><p>Log in", 100, "a web page"),
        ("/val2014/COCO_20.jpg", lambda data: data[:400], 100, "not a whole photo"),
        ("/splits/coco2014_cocoid.train.txt", lambda _: b"<html>", 100, "a web page"),
        ("/zips/val2014.zip", lambda data: data + b" ", None, "its MD5 is not"),
    ],
)
def test_a_wrong_answer_is_retried_named_and_not_stored(server, tmp_path, path, spoil, photos, cause):
    right, server.files[path] = server.files[path], spoil(server.files[path])
    with pytest.raises(UserError, match=f"{path} could not be downloaded: .*{cause}"):
        coco2014.download_coco(tmp_path / "coco", photos)
    assert server.requests.count((path, 0)) == transfer.ATTEMPTS
    server.files[path] = right
    assert coco2014.download_coco(tmp_path / "coco", photos) == 30
