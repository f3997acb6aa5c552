"""What travels over plain HTTP, behind the secret: the scripts, pictures, uploads and downloads."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from review_app import frame, remedies, transfers
from synth.core.errors import UserError
from synth.review import previews


class _Scripts(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"  # or an upgrade would mix old modules with new ones
        return response


def routes(secret: str) -> list[BaseRoute]:
    return [
        Mount(f"/{secret}/frontend", _Scripts(directory=Path(__file__).with_name("frontend"), follow_symlink=True)),
        Route(f"/{secret}/{previews.ROUTE}/{{key}}", _picture),
        Route(f"/{secret}/uploads/{{view}}", _upload, methods=["PUT"]),
        Route(f"/{secret}/{transfers.DOWNLOADS}/{{key}}", _download),
    ]


def _picture(request: Request) -> Response:
    try:
        jpeg = previews.jpeg_at(request.path_params["key"])
    except UserError as error:
        return PlainTextResponse(error.cause.encode(errors="replace"), 404)
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


async def _upload(request: Request) -> Response:
    """Hands one photo to a view's `receive`. The answer is null, or a notice of why it was refused."""
    if (receive := getattr(frame.VIEWS.get(request.path_params["view"]), "receive", None)) is None:
        return PlainTextResponse("That page takes no photos.", 404)
    place, file, data = request.query_params.get("place", ""), request.query_params.get("file", ""), bytearray()
    with suppress(ClientDisconnect):
        try:
            async for chunk in request.stream():
                data += chunk
                transfers.refuse_too_large(file, len(data))
            await run_in_threadpool(receive, transfers.Upload(place, file, bytes(data)))
        except (UserError, OSError) as error:
            return JSONResponse(remedies.of_error(error))
    return JSONResponse(None)


def _download(request: Request) -> Response:
    if (offered := transfers.offered(request.path_params["key"])) is None:
        return PlainTextResponse("That download has expired. Start it again.", 404)
    name, data = offered
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}", "Cache-Control": "no-store"}
    return Response(data, media_type="application/octet-stream", headers=headers)
