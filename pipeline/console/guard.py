"""Who may ask the console what, and what a browser may do with its answers."""

import hmac
from contextlib import suppress
from http import HTTPStatus
from ipaddress import ip_address

from aiohttp import BasicAuth, web
from aiohttp.typedefs import Handler, Middleware

from pipeline.console.api.endpoint import RefusalError
from pipeline.errors import UserError
from pipeline.settings import Secret, Settings

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # A deleted post must not live on in the browser's cache.
    "Cache-Control": "no-store",
}


def check_exposure(settings: Settings) -> None:
    if not (_is_loopback(settings.console_host) or _password(settings.console_password)):
        raise UserError(
            f"other machines could reach the console at {settings.console_host!r}: "
            "set RUMORLINE_CONSOLE_PASSWORD, or leave `console_host` at 127.0.0.1"
        )


def guard(secret: Secret | None) -> Middleware:
    password = _password(secret)

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        if password:
            _check_password(request, password)
        else:
            _check_host(request)
        _check_site(request)
        return await handler(request)

    return middleware


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    if response.status == HTTPStatus.UNAUTHORIZED:
        response.headers["WWW-Authenticate"] = 'Basic realm="Rumorline", charset="UTF-8"'


def _check_password(request: web.Request, password: bytes) -> None:
    with suppress(ValueError):
        given = BasicAuth.decode(request.headers.get("Authorization", ""), "utf-8")
        if hmac.compare_digest(given.password.encode(), password):
            return
    raise RefusalError(HTTPStatus.UNAUTHORIZED, "give the console's password, with any user name")


def _check_host(request: web.Request) -> None:
    """Another site can point its own name at loopback, and would then be of the same origin."""
    with suppress(ValueError):
        if _is_loopback(request.url.host or ""):
            return
    raise RefusalError(HTTPStatus.FORBIDDEN, "without a password, only localhost is served")


def _check_site(request: web.Request) -> None:
    """Another site may link to the page, and no more."""
    is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if is_foreign and request.path != "/":
        raise RefusalError(HTTPStatus.FORBIDDEN, "other sites may not use the console")
    # Behind a proxy that adds TLS, the scheme is not ours.
    own = [f"{scheme}://{request.host}" for scheme in ("http", "https")]
    if request.method not in ("GET", "HEAD") and request.headers.get("Origin") not in own:
        raise RefusalError(HTTPStatus.FORBIDDEN, "a write needs the console's address in `Origin`")


def _password(secret: Secret | None) -> bytes:
    return secret.value.encode() if secret else b""


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
