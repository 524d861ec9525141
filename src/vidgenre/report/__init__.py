"""Self-contained pages to look at: a contact sheet of tagged videos, and an evaluation."""

from vidgenre.report.evaluation_page import write_evaluation_report
from vidgenre.report.sheet import write_tag_report

__all__ = ["write_evaluation_report", "write_tag_report"]
