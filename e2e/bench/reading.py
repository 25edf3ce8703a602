"""Error rates of reading data, over simulated studies whose structure is known."""

from tests.studies.judge import Category
from tests.studies.report import iter_verdicts

STUDY_COUNT = 500


def count_reading_errors(seed):
    """Yield a benchmark row for each type of error, with the number of cases as its baseline."""
    results = list(iter_verdicts(seed, STUDY_COUNT))
    categories = [verdict.category for _, _, verdict in results]
    for label, category, max_ratio in (
        ("Silently misread, with a material effect", Category.MATERIAL_MISREADING, 0),
        ("Silently misread, without one", Category.IMMATERIAL_MISREADING, None),
        ("Asked, with no correct answer", Category.NO_CORRECT_ANSWER, None),
        ("Refused", Category.REFUSED, None),
        ("Correct after questions", Category.CORRECT_AFTER_QUESTIONS, None),
        ("Correct with no question", Category.CORRECT, None),
    ):
        yield label, categories.count(category), STUDY_COUNT, "studies", max_ratio
    is_asked = [verdict.has_question for _, structure, verdict in results if structure.is_clean]
    yield "Clean studies that draw a question", sum(is_asked), len(is_asked), "clean studies", 0.02
    ranks = [
        step.answer_rank
        for _, _, verdict in results
        if verdict.is_correct
        for step in verdict.steps
    ]
    yield "Correct answer listed first", ranks.count(1), len(ranks), "questions", None
