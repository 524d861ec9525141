"""Self-contained pages to look at: a contact sheet, an evaluation, groups, and a status."""

from vidgenre.report.discovery_page import write_discovery_report
from vidgenre.report.evaluation_page import write_evaluation_report
from vidgenre.report.sheet import write_tag_report
from vidgenre.report.status_page import write_status_report

__all__ = [
    "write_discovery_report",
    "write_evaluation_report",
    "write_status_report",
    "write_tag_report",
]
