"""The web application: the page, the API, and each night's report."""

import asyncio
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from aiokafka.errors import KafkaError

from pipeline.console.api.answers import Problem
from pipeline.console.api.endpoint import RefusalError, json_response
from pipeline.console.api.openapi import describe
from pipeline.console.api.routes import Api
from pipeline.console.guard import add_headers, guard
from pipeline.settings import Secret
from pipeline.storage import StorageError
from pipeline.store import ModelStore

MAX_REQUEST_BYTES = 16_384

_STATIC = Path(__file__).with_name("static")
# A report has its style and its charts inside it. The sandbox gives it no script and no origin.
_REPORT_POLICY = (
    "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
)


def make_site(api: Api, password: Secret | None) -> web.Application:
    endpoints = api.endpoints()
    description = describe(endpoints)

    async def page(_: web.Request) -> web.StreamResponse:
        return web.FileResponse(_STATIC / "index.html")

    async def openapi(_: web.Request) -> web.Response:
        return json_response(description)

    async def report(request: web.Request) -> web.Response:
        content = await asyncio.to_thread(_read_report, api.store, request.match_info["version"])
        headers = {"Content-Security-Policy": _REPORT_POLICY}
        return web.Response(body=content, content_type="text/html", headers=headers)

    site = web.Application(
        middlewares=[_explain_failure, guard(password)], client_max_size=MAX_REQUEST_BYTES
    )
    site.on_response_prepare.append(add_headers)
    site.add_routes(
        [
            web.get("/", page),
            web.static("/static", _STATIC),
            web.get("/reports/{version}", report),
            web.get("/api/openapi.json", openapi),
            *(web.route(endpoint.method, endpoint.path, endpoint.serve) for endpoint in endpoints),
        ]
    )
    return site


def _read_report(store: ModelStore, version: str) -> bytes:
    if version in store.versions():
        with suppress(FileNotFoundError):
            return (store.folder / version).read("report.html")
    raise RefusalError(HTTPStatus.NOT_FOUND, "there is no such report")


@web.middleware
async def _explain_failure(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except RefusalError as error:
        return json_response(Problem(str(error)), error.status)
    except web.HTTPClientError as error:
        return json_response(Problem(error.text or error.reason), error.status)
    except (KafkaError, StorageError, TimeoutError) as error:
        reason = str(error) or "Kafka or the storage does not answer"
        return json_response(Problem(reason), HTTPStatus.SERVICE_UNAVAILABLE)
