"""A view as one HTML file. js/src/report/format.ts describes what it holds."""

from .document import ReportOptions, write_report, write_view

__all__ = ["ReportOptions", "write_report", "write_view"]
