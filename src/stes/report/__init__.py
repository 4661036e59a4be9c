"""This package lays out a report: a finding, sections with figures and tables, and the methods.

The sections of each analysis are written in `stes.analyze`.
"""

from stes.report.methods import Methods
from stes.report.page import Page, Section, cell
from stes.report.pictures import Picture, picture

__all__ = ["Methods", "Page", "Picture", "Section", "cell", "picture"]
