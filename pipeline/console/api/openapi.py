"""The OpenAPI description, made from the endpoints that serve."""

from collections.abc import Sequence
from importlib.metadata import version
from inspect import getdoc
from typing import Any

import msgspec

from pipeline.console.api.answers import Problem
from pipeline.console.api.endpoint import Endpoint

Json = dict[str, Any]

_ORIGIN = {
    "name": "Origin",
    "in": "header",
    "required": True,
    "description": "The console's own address.",
    "schema": {"type": "string"},
}


def describe(endpoints: Sequence[Endpoint]) -> Json:
    shapes = [Problem, *(shape for e in endpoints for shape in (e.question, e.answer) if shape)]
    found, components = msgspec.json.schema_components(
        shapes, ref_template="#/components/schemas/{name}"
    )
    schemas = dict(zip(shapes, found, strict=True))
    return {
        "openapi": "3.1.0",
        "info": {"title": "Rumorline's console", "version": version("rumorline")},
        "paths": {
            e.path: {e.method.lower(): _operation(e, schemas, components)} for e in endpoints
        },
        "components": {
            "schemas": components,
            "securitySchemes": {"password": {"type": "http", "scheme": "basic"}},
        },
        "security": [{}, {"password": []}],
    }


def _operation(endpoint: Endpoint, schemas: dict[Any, Json], components: Json) -> Json:
    def content(shape: type) -> Json:
        return {"content": {"application/json": {"schema": schemas[shape]}}}

    operation: Json = {
        "operationId": endpoint.function.__name__,
        "summary": getdoc(endpoint.function),
        "responses": {
            "200": {"description": "The answer.", **content(endpoint.answer)},
            "default": {"description": "Why there is none.", **content(Problem)},
        },
    }
    if endpoint.method == "POST":
        operation["parameters"] = [_ORIGIN]
        operation["requestBody"] = {"required": True, **content(endpoint.question)}
    elif endpoint.question:
        question = components[endpoint.question.__name__]
        operation["parameters"] = [
            {"name": name, "in": "query", "required": name in question["required"], "schema": shape}
            for name, shape in question["properties"].items()
        ]
    return operation
