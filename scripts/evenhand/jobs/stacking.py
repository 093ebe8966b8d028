"""The audit's tables, from the files of each question and cycle."""

from collections.abc import Iterable
from pathlib import Path

from evenhand.core.questions import Question, question_columns
from evenhand.storage.layout import RESULTS, question_prefix
from evenhand.storage.tables import join_tables


def with_questions(
    files: Iterable[str], name: str, questions: list[Question]
) -> list[tuple[str, Question]]:
    """The files of one table, each with the question that it belongs to."""
    own = [file for file in files if Path(file).stem == name]
    return [
        (file, question)
        for question in questions
        for file in own
        if file.startswith(f"{RESULTS}/{question_prefix(question)}")
    ]


def stack(files: Iterable[str], table: str, questions: list[Question]) -> None:
    parts = with_questions(files, Path(table).stem, questions)
    join_tables([(file, q._asdict()) for file, q in parts], table, question_columns(questions))
