"""What a program written against an earlier release would miss."""

import math

from django.core.management import get_commands, load_command_class

# Limits that a request's field may lose, but neither gain nor have tightened.
BOUNDS = {"minimum": max, "minLength": max, "minItems": max}
BOUNDS |= {"maximum": min, "maxLength": min, "maxItems": min}


def list_flags():
    """Each command's options, and its positional arguments by their place."""
    flags = {}
    for name in (name for name, app in get_commands().items() if app == "crtstudy"):
        actions = load_command_class("crtstudy", name).create_parser("crtstudy", name)._actions
        places = [action for action in actions if not action.option_strings]
        flags[name] = {f"argument {n}": action.required for n, action in enumerate(places)}
        flags[name] |= {flag: a.required for a in actions for flag in a.option_strings}
    return flags


def find_losses(old, new, place=""):
    """Where JSON lacks or changes something that it had. New keys and files are no loss."""
    if isinstance(old, dict) and isinstance(new, dict):
        yield from (f"{place}/{key} is gone" for key in old.keys() - new.keys())
        for key in old.keys() & new.keys():
            yield from find_losses(old[key], new[key], f"{place}/{key}")
    elif place.endswith("/files") and isinstance(old, list) and isinstance(new, list):
        yield from (f"{place}/{name} is gone" for name in old if name not in new)
    elif place.endswith("/untranslated") and isinstance(new, int):
        # It counts the product's own texts, which each release may add to.
        return
    elif place.startswith("languages/") and place.endswith("/texts"):
        # The team's translations are what was stored.
        translated = {text["id"]: text for text in old if text["translation"]}
        yield from find_losses(translated, {text["id"]: text for text in new}, place)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from find_losses(*pair, f"{place}/{number}")
    elif old != new and not (
        isinstance(old, float) and isinstance(new, float) and math.isclose(old, new, abs_tol=1e-9)
    ):
        yield f"{place} was {old!r:.80}, and is {new!r:.80}"


def find_breaks(old, new):
    """Between two OpenAPI schemas."""
    before, after = _flatten(old), _flatten(new)
    for place, was in before.items():
        if (now := after.get(place)) is None:
            yield f"{place} is gone"
            continue
        if was.get("type") != now.get("type"):
            yield f"{place} has another type"
        needs, needed = (set(field.get("required", ())) for field in (now, was))
        if "request" not in place:
            yield from (f"{place} may lack {name}" for name in needed - needs)
            continue
        yield from (f"{place} now needs {name}" for name in needs - needed)
        if "enum" in now and not set(was.get("enum", [...])) <= set(now["enum"]):
            yield f"{place} allows fewer values"
        for bound, tighter in BOUNDS.items():
            if bound in now and (bound not in was or tighter(was[bound], now[bound]) != was[bound]):
                yield f"{place} has a tighter {bound}"


def _flatten(schema):
    """Each parameter and each field of a body, by a place that no component's name is part of."""
    flattened = {}

    def visit(node, place):
        if "$ref" in node:
            node = schema["components"]["schemas"][node["$ref"].split("/")[-1]]
        flattened[place] = node
        for name, field in node.get("properties", {}).items():
            visit(field, f"{place} {name}")
        inner = [node["items"]] if "items" in node else node.get("oneOf", node.get("allOf", []))
        for number, part in enumerate(inner):
            visit(part, f"{place} {number}")

    for path, operations in schema["paths"].items():
        for verb, operation in operations.items():
            parameters = operation.get("parameters", [])
            fields = {
                "properties": {parameter["name"]: parameter["schema"] for parameter in parameters}
            }
            fields["required"] = [
                parameter["name"] for parameter in parameters if parameter.get("required")
            ]
            visit(fields, f"{verb} {path} request")
            bodies = {"request": operation.get("requestBody", {}), **operation["responses"]}
            for name, body in bodies.items():
                flattened.setdefault(f"{verb} {path} {name}", {})
                for kind, content in body.get("content", {}).items():
                    visit(content["schema"], f"{verb} {path} {name} {kind}")
    return flattened
