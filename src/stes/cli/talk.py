"""What the command says to its user, all on standard error."""

import re
import shlex
import sys

_OPTION = re.compile(r"`([a-z][a-z_]*)=([^`]*)`")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def flag(option: str) -> str:
    """An option's name as the command takes it."""
    return "--" + option.replace("_", "-")


def for_shell(message: str) -> str:
    """Spell the options that a message names as the command takes them.

    >>> for_shell('Give `date_format="%d/%m/%Y"`, `sites=` or `skip_invalid=True`.')
    'Give --date-format %d/%m/%Y, --sites or --skip-invalid.'
    """

    def spell(match: re.Match[str]) -> str:
        option, value = flag(match[1]), match[2].strip("\"'")
        if value.startswith("{"):  # a mapping is one option for each key
            pairs = re.findall(r'"([^"]*)": "?([^",}]*)', value)
            return " ".join(f"{option} {shlex.quote(f'{key}={item}')}" for key, item in pairs)
        if value.startswith("["):
            value = re.sub(r"""[]["' ]""", "", value)
        return option if value in ("", "True") else f"{option} {shlex.quote(value)}"

    return _OPTION.sub(spell, message)


def say(message: str) -> None:
    """Print a message as plain text: a control character in a user's label steers no terminal."""
    print(
        _CONTROL.sub("\N{REPLACEMENT CHARACTER}", for_shell(message)), file=sys.stderr, flush=True
    )
