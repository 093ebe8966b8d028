"""`report.html` of an audit with several questions. Each question also has a report of its own."""

from evenhand.core.questions import Question
from evenhand.report.attention import Attention
from evenhand.report.funnel import funnels
from evenhand.report.rendering import render
from evenhand.report.results import AuditResults
from evenhand.storage.layout import question_prefix


def overview_page(audit: AuditResults) -> str:
    attention = Attention(audit)
    characteristics, outcomes = (
        list(dict.fromkeys(names)) for names in zip(*audit.config.questions, strict=True)
    )
    return render(
        "overview.html",
        audit=audit,
        attention=attention,
        outcomes=outcomes,
        grid={
            c: [attention.standings.get(Question(c, o)) for o in outcomes] for c in characteristics
        },
        anchors={question: f"question-{n}" for n, question in enumerate(audit.questions, 1)},
        pages={question: f"{question_prefix(question)}report.html" for question in audit.questions},
        funnels=funnels(audit),
    )
