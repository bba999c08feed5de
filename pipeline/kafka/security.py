"""TLS and SASL for every Kafka client, and why a broker will not have us."""

import asyncio
import logging
import ssl
import time
from typing import Any

from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import (
    KafkaError,
    SaslAuthenticationFailed,
    UnsupportedSaslMechanismError,
)
from aiokafka.protocol.metadata import MetadataRequest

from pipeline.errors import UserError
from pipeline.settings import Settings

log = logging.getLogger(__name__)

CONNECT_SECONDS = 30
ANSWER_SECONDS = 10
# A broker hangs up on the wrong protocol, but so does a proxy while Kafka starts.
HANG_UP_SECONDS = 3


class _NotYetError(UserError):
    def __init__(self, reason: str, patience: float) -> None:
        super().__init__(reason)
        self.patience = patience


def client_options(settings: Settings) -> dict[str, Any]:
    """aiokafka's arguments."""
    context = _tls_context(settings) if settings.uses_tls else None
    protocol = "SSL" if context else "PLAINTEXT"
    if not settings.sasl_password:
        return {"security_protocol": protocol, "ssl_context": context}
    return {
        "security_protocol": f"SASL_{protocol}",
        "ssl_context": context,
        "sasl_mechanism": settings.sasl_mechanism,
        "sasl_plain_username": settings.sasl_username,
        "sasl_plain_password": settings.sasl_password.value,
    }


async def wait_for_broker(settings: Settings, options: dict[str, Any]) -> None:
    """Until one answers. aiokafka's own start hides why none does."""
    started = time.monotonic()
    notice = asyncio.get_running_loop().call_later(5, log.info, "Waiting for %s", settings.broker)
    try:
        while True:
            try:
                return await _knock(settings, options)
            except _NotYetError as error:
                if time.monotonic() - started >= error.patience:
                    raise
            await asyncio.sleep(0.2)
    finally:
        notice.cancel()


async def _knock(settings: Settings, options: dict[str, Any]) -> None:
    advice = f"cannot reach Kafka at {settings.broker}: start it, or correct RUMORLINE_BROKER"
    failure = _NotYetError(advice, CONNECT_SECONDS)
    try:
        hosts = collect_hosts(settings.broker)
    except ValueError:
        raise UserError(advice) from None
    for host, port, _ in hosts:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                connection = await create_conn(host, port, **options)
                try:
                    await connection.send(MetadataRequest([]))
                finally:
                    connection.close()
            return
        except (SaslAuthenticationFailed, UnsupportedSaslMechanismError) as error:
            raise UserError(_sasl_advice(settings, error)) from None
        except ssl.SSLCertVerificationError as error:
            raise UserError(
                f"the certificate of {host}:{port} is not trusted ({error.verify_message}): set "
                "RUMORLINE_TLS_CA to its authority's, and RUMORLINE_BROKER to a name that it lists"
            ) from None
        except KafkaError, ssl.SSLError, ConnectionResetError:
            failure = _NotYetError(
                f"Kafka at {host}:{port} hung up: {_protocol_advice(settings)}", HANG_UP_SECONDS
            )
        except OSError:
            continue
    raise failure


def _tls_context(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.tls_ca)
    except OSError as error:
        raise UserError(
            f"cannot use {settings.tls_ca}: set RUMORLINE_TLS_CA to a PEM file ({error})"
        ) from None
    if settings.tls_cert:
        # Without one, OpenSSL would ask for it on the terminal.
        password = settings.tls_key_password.value if settings.tls_key_password else ""
        try:
            context.load_cert_chain(settings.tls_cert, settings.tls_key, password)
        except OSError as error:
            raise UserError(
                f"cannot use {settings.tls_cert}: check RUMORLINE_TLS_CERT, RUMORLINE_TLS_KEY and "
                f"RUMORLINE_TLS_KEY_PASSWORD ({error})"
            ) from None
    return context


def _sasl_advice(settings: Settings, error: KafkaError) -> str:
    if isinstance(error, UnsupportedSaslMechanismError):
        return (
            f"Kafka at {settings.broker} does not take {settings.sasl_mechanism}: "
            "correct RUMORLINE_SASL_MECHANISM"
        )
    return (
        f"Kafka at {settings.broker} refused the password of {settings.sasl_username!r}: "
        "correct RUMORLINE_SASL_USERNAME and RUMORLINE_SASL_PASSWORD"
    )


def _protocol_advice(settings: Settings) -> str:
    fixes = [
        "for plain text, RUMORLINE_TLS=false"
        if settings.uses_tls
        else "for TLS, RUMORLINE_TLS=true",
        "without SASL, no RUMORLINE_SASL_* variable"
        if settings.sasl_password
        else "for SASL, RUMORLINE_SASL_USERNAME and RUMORLINE_SASL_PASSWORD",
    ]
    if settings.uses_tls:
        fixes.append("for mutual TLS, a RUMORLINE_TLS_CERT that it trusts")
    return f"set what its listener requires ({'; '.join(fixes)})"
