"""A running console, asked as a user's script would. Each answer is held to the description."""

import json
from functools import cached_property
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from jsonschema import Draft202012Validator

from pipeline.processes import choose_port
from tests.commands import wait_for


class Console:
    def __init__(self, process, port, headers=()):
        self.process = process
        self.url = f"http://127.0.0.1:{port}"
        self.headers = dict(headers)

    @classmethod
    def start(cls, deployment, headers=()):
        port = choose_port(None)
        console = cls(deployment.start("console", "--port", port), port, headers)
        wait_for(console.is_ready)
        return console

    def is_ready(self):
        assert self.process.process.poll() is None, self.process.log
        try:
            return self.get("status")["ready"]
        except URLError:
            return False

    def request(self, path, body=None, headers=()):
        """The status, headers and content of any answer."""
        request = Request(self.url + path, body, self.headers | dict(headers))
        try:
            response = urlopen(request, timeout=30)
        except HTTPError as error:
            response = error
        with response:
            return response.status, response.headers, response.read()

    def get(self, name, status=200, **query):
        return self._checked(name, "get", status, self.request(f"/api/{name}?{urlencode(query)}"))

    def post(self, name, status=200, **body):
        answer = self.request(f"/api/{name}", json.dumps(body).encode(), {"Origin": self.url})
        return self._checked(name, "post", status, answer)

    @cached_property
    def description(self):
        return json.loads(self.request("/api/openapi.json")[2])

    def _checked(self, name, method, expected, answer):
        status, _, content = answer
        assert status == expected, content
        responses = self.description["paths"][f"/api/{name}"][method]["responses"]
        shape = responses.get(str(status), responses["default"])["content"]["application/json"]
        found = json.loads(content)
        components = {"components": self.description["components"]}
        Draft202012Validator(shape["schema"] | components).validate(found)
        return found
