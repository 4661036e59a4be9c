"""Write api.md from the docstrings of the public names. `make docs` runs this."""

import inspect
import re
from pathlib import Path

import stes

GROUPS = {
    "stes.analyze": "Whole analyses",
    "stes.io": "Files",
    "stes.model": "Data models",
    "stes.runtime": "Errors and notes",
    "stes.detection": "Detecting",
    "stes.tracking": "Tracking",
    "stes.compare": "Comparing sites",
    "stes.follow": "Links",
    "stes.sequences": "Sequences",
    "stes.rules": "Patterns and rules",
    "stes.graphs": "Event graphs",
    "stes.forecast": "Scales and forecasts",
    "stes.plot": "Figures",
    "stes.datasets": "Simulated data",
}


def public_names():
    for package in stes, stes.analyze, stes.plot, stes.datasets:
        for name in sorted(package.__all__, key=str.lower):
            if not inspect.ismodule(thing := getattr(package, name)):
                yield f"{package.__name__}.{name}", thing


def signature(name, thing):
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return name
    parameters = inspect.signature(thing).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def markdown(docstring):
    """NumPy-style sections as lists, and examples as blocks."""
    text = re.sub(r"(?m)^(\w[\w ]*)\n-{3,}\n", r"*\1*\n\n", docstring)
    blocks = []
    for block in text.split("\n\n"):
        if block.startswith(">>>"):
            blocks.append(f"```pycon\n{block}\n```")
        else:
            blocks.append(re.sub(r"(?m)^(\w[\w, ]*)\n {4}", r"- `\1`: ", block))
    return "\n\n".join(blocks)


def entry(name, thing):
    yield f"### {name}\n\n`{signature(name, thing)}`\n\n{markdown(inspect.getdoc(thing))}"
    own = [base for base in getattr(thing, "__mro__", ()) if base.__module__.startswith("stes.")]
    members = {name: value for base in reversed(own) for name, value in vars(base).items()}
    for member, value in members.items():
        is_hidden = member.startswith("_") or type(value).__module__.startswith("sklearn")
        if not is_hidden and hasattr(value, "__get__") and value.__doc__:
            heading = signature(f".{member}", getattr(thing, member))
            yield f"#### `{heading}`\n\n{markdown(inspect.getdoc(value))}"


def page():
    parts = ["# API reference\n\nMade from the docstrings by `make docs`."]
    for module, title in GROUPS.items():
        parts.append(f"## {title}")
        for name, thing in public_names():
            if thing.__module__.startswith(module):
                parts.extend(entry(name, thing))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), "utf-8")
