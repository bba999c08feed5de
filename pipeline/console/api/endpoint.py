"""A typed function as an HTTP endpoint. Its annotations check requests, and describe it."""

from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from typing import Any, Literal, get_type_hints

import msgspec
from aiohttp import web

from topics.codec import encode


class RefusalError(Exception):
    """A request that is not served. The text says why."""

    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Endpoint:
    """`function` takes its question, if it has one, in a parameter called `asked`."""

    def __init__(
        self, method: Literal["GET", "POST"], path: str, function: Callable[..., Awaitable[object]]
    ) -> None:
        self.method, self.path, self.function = method, path, function
        hints = get_type_hints(function)
        self.question: Any = hints.get("asked")
        self.answer: Any = hints["return"]

    async def serve(self, request: web.Request) -> web.Response:
        call = partial(self.function, await self._read(request)) if self.question else self.function
        return json_response(await call())

    async def _read(self, request: web.Request) -> object:
        try:
            if self.method == "POST":
                return msgspec.json.decode(await request.read(), type=self.question)
            return msgspec.convert(dict(request.query), self.question, strict=False)
        except ValueError as error:
            raise RefusalError(HTTPStatus.BAD_REQUEST, str(error)) from None


def json_response(answer: object, status: int = HTTPStatus.OK) -> web.Response:
    return web.Response(body=encode(answer), status=status, content_type="application/json")
