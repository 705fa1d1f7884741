"""GitHub's own OpenAPI description, against which the stand-in holds each request and each reply."""

import functools
import json
import re
from urllib.parse import parse_qs, urlsplit

import jsonschema
from harness import ROOT

PACKAGES = ROOT / "tests/outside/node_modules"
EMPTY = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


@functools.cache
def description():
    return json.loads((PACKAGES / "@octokit/openapi/generated/api.github.com.json").read_text())


def plain(value):
    """Without references, and with OpenAPI 3.0's `nullable` in JSON Schema's words."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("$ref"), str):
        return plain(functools.reduce(dict.get, value["$ref"].split("/")[1:], description()))
    converted = {key: plain(member) for key, member in value.items() if key not in ("examples", "example")}
    return {"anyOf": [{"type": "null"}, converted]} if value.get("nullable") is True else converted


@functools.cache
def operation_at(method, path):
    for template in sorted(description()["paths"], key=lambda template: template.count("{")):
        operations = description()["paths"][template]
        if method.lower() in operations and re.fullmatch(re.sub(r"{[^}]+}", "[^/]+", template), path):
            return plain(operations[method.lower()])
    raise AssertionError(f"GitHub has no {method} {path}")


def check_request(method, target, body):
    url = urlsplit(target)
    operation = operation_at(method, url.path)
    known = {parameter["name"]: parameter["schema"] for parameter in operation.get("parameters", [])}
    for name, (value,) in parse_qs(url.query).items():
        jsonschema.validate(int(value) if known[name]["type"] == "integer" else value, known[name])
    if body is not None:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        jsonschema.Draft202012Validator(schema).validate(body)
        assert set(body) <= set(schema["properties"]), body


def completed(schema, value):
    """The value, with all that the schema requires beside it. A key that GitHub lacks is an error."""
    choices = schema.get("anyOf") or schema.get("oneOf")
    if choices:
        takes_null = choices[0] == {"type": "null"}
        if value is None and takes_null:
            return None
        fitting = (
            [c for c in choices if set(value or ()) <= set(c.get("properties", value or ()))]
            if isinstance(value, dict)
            else choices
        )
        return completed(next(c for c in fitting if c != {"type": "null"}), value)
    if schema.get("type") == "array":
        return [completed(schema["items"], item) for item in value or []]
    if schema.get("type") == "object" and "properties" in schema:
        required = schema.get("required", [])
        given = {**dict.fromkeys(required), **(value or {})}
        # The description requires some keys that it does not describe.
        properties = {key: {} for key in required} | schema["properties"]
        return {key: completed(properties[key], member) for key, member in given.items()}
    return value if value is not None else schema.get("enum", [EMPTY.get(schema.get("type"), {})])[0]


def whole_reply(method, target, status, value):
    response = operation_at(method, urlsplit(target).path)["responses"][str(status)]
    schema = response["content"]["application/json"]["schema"]
    reply = completed(schema, value)
    jsonschema.Draft202012Validator(schema).validate(reply)
    return reply


def webhook_examples(event):
    events = json.loads((PACKAGES / "@octokit/webhooks-examples/api.github.com/index.json").read_text())
    return next(each["examples"] for each in events if each["name"] == event)
