"""This package holds what every analysis runs on: declared options, the run, and its result.

The names here are those that the command needs besides the analyses themselves.
"""

from stes.analyze.core.declaration import declared
from stes.analyze.core.notes import intercepting_notes
from stes.analyze.core.result import check_folder
from stes.analyze.core.shell import flag, for_shell

__all__ = ["check_folder", "declared", "flag", "for_shell", "intercepting_notes"]
