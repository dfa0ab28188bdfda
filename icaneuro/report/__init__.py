"""Reports: single HTML files that work offline, and figures for papers."""

from icaneuro.report import figures
from icaneuro.report.pages import overview, render

__all__ = ["figures", "overview", "render"]
