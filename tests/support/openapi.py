"""Validating a stand-in's requests and replies against the real server's OpenAPI description."""

import json
import os
from functools import cache
from pathlib import Path


@cache
def description(variable, correct=lambda spec: None):
    """Return the description whose path is in an environment variable, if that is set."""

    def with_null(schema):
        nullable = schema.get("nullable") is True
        return {"anyOf": [schema, {"type": "null"}]} if nullable else schema

    if not (path := os.environ.get(variable)):
        return None
    spec = json.loads(Path(path).read_text("utf-8"), object_hook=with_null)
    correct(spec)
    return Description(spec)


class Description:
    def __init__(self, spec):
        self._spec, self._validator = spec, cache(self._compiled)

    def _compiled(self, schema):
        import jsonschema_rs

        whole = {"allOf": [json.loads(schema)], "components": self._spec["components"]}
        return jsonschema_rs.Draft7Validator(whole, validate_formats=False)

    def _resolved(self, part):
        if "$ref" not in part:
            return part
        kind, name = part["$ref"].split("/")[-2:]
        return self._spec["components"][kind][name]

    def violations(self, method, route, query, body, status, answer, kind="application/json"):
        """`route` is spelled as the description has it, and `kind` is the body's content type."""
        operation = self._spec["paths"][route][method.lower()]
        parameters = map(self._resolved, operation.get("parameters", ()))
        parameters = {one["name"]: self._resolved(one["schema"]) for one in parameters}
        found = [f"no parameter {name}" for name in query if name not in parameters]
        checks = []
        for name in query.keys() & parameters.keys():
            schema, typed = parameters[name], parameters[name].get("type") in ("integer", "boolean")
            values = [query[name]] if schema.get("type") == "array" else query[name]
            checks += [(schema, json.loads(value) if typed else value) for value in values]
        if "requestBody" in operation:
            checks.append((operation["requestBody"]["content"][kind]["schema"], body))
        if answer is not None:
            reply = operation["responses"].get(str(status), {}).get("content", {})
            checks += [(reply["application/json"]["schema"], answer)] if reply else []
            found += [f"no body with {status}"] * (status == 200 and not reply)
        for schema, value in checks:
            found += [e.message for e in self._validator(json.dumps(schema)).iter_errors(value)]
        return [f"{method} {route}: {problem}" for problem in found]
