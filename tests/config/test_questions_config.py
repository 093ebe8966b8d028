"""How `characteristics`, `outcomes` and `after` become questions."""

import pytest

from evenhand.config.loading import config_text, validate
from evenhand.config.settings import Config
from evenhand.core import limits
from evenhand.core.errors import InputError
from evenhand.core.questions import ONLY_QUESTION, Question

FIRST = {"successes": "a", "trials": "n"}
TWO = {"sex": {"group": "sex", "reference": "m"}, "age": {"group": "age"}}


def config(data, **settings):
    return validate(Config, {"data": {"path": "x"} | data} | settings)


def outcomes(**named):
    return {"group": "g", "outcomes": named}


def test_a_plain_config_is_its_one_question():
    plain = config({"group": "g"} | FIRST)
    assert (plain.questions, plain.chains) == ([ONLY_QUESTION], [])
    assert plain.asking(ONLY_QUESTION) is plain
    assert not {"characteristics:", "outcomes:", "above:"} & set(config_text(plain).split())


def test_the_unnamed_half_of_a_question_is_named_after_its_column():
    assert config({"characteristics": TWO} | FIRST).questions == [("sex", "a"), ("age", "a")]
    assert config(outcomes(won=FIRST)).questions == [("g", "won")]


def test_a_question_has_its_own_settings():
    named = {
        "won": FIRST
        | {"words": {"stratum": "panel"}, "stratum": "panel", "keep": {"k": ["1", "2"]}},
        "paid": {"after": "Won", "successes": "b"},
        "barred": {"successes": "c", "trials": "n", "adverse": True},
    }
    data = {"stratum": "dept", "keep": {"k": ["2", "3"]}, "characteristics": TWO, "outcomes": named}
    whole = config(data, words={"people": "authors"}, populations={"p": {"A": 1}})
    assert whole.questions[2:4] == [("sex", "barred"), ("age", "won")]
    won, paid, barred = (whole.asking(Question("sex", name)) for name in named)
    assert (won.words.people, won.words.success, won.words.strata) == ("authors", "won", "panels")
    assert (paid.data.trials, paid.data.stratum, paid.data.keep) == ("a", ["panel"], {"k": ["2"]})
    assert (paid.reference, paid.adverse, paid.populations) == ("m", False, {})
    assert (barred.adverse, barred.data.stratum, list(barred.populations)) == (
        True,
        ["dept"],
        ["p"],
    )
    assert validate(Config, paid.model_dump()) == paid and paid.questions == [ONLY_QUESTION]


def test_chains_may_branch():
    after = {"d": "b", "b": "a", "c": "b", "e": "a"}
    stages = {name: {"after": before, "successes": name} for name, before in after.items()}
    chains = config(outcomes(**stages, a=FIRST, alone=FIRST)).chains
    assert chains == [["a", "b", "d"], ["a", "b", "c"], ["a", "e"]]


NEXT = {"after": "a", "successes": "b"}


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (outcomes(a=FIRST | {"after": "b"}, b=NEXT), {}, "loop"),
        (outcomes(a=FIRST | {"after": "a"}), {}, "loop"),
        (outcomes(listed=FIRST, b=NEXT | {"after": "lsted"}), {}, r"Did you mean 'listed'\?$"),
        (outcomes(a=FIRST | {"adverse": True}, b=NEXT), {}, "'a' is `adverse`"),
        (outcomes(a=FIRST | {"adverse": False}, b=NEXT), {"adverse": True}, "'b' is `adverse`"),
        (outcomes(a=FIRST, b=NEXT | {"keep": {"k": "1"}}), {}, "follows the same people"),
        (outcomes(a=FIRST, b=NEXT | {"cycle": "year"}), {}, "follows the same people"),
        (outcomes(a=FIRST, b={"after": "a", "outcome": "o", "at_least": 1}), {}, "must both be"),
        (outcomes(a={"successes": "a"}), {}, "outcomes.a: give `successes` and exactly one"),
        (outcomes(a=FIRST | {"afer": "b"}), {}, "Did you mean 'after'"),
        (outcomes(a=FIRST | {"words": {"peple": "x"}}), {}, "Did you mean 'people'"),
        (outcomes(a=FIRST | {"populations": "p"}), {}, "no population"),
        (outcomes(a=FIRST, A=FIRST), {}, "too alike"),
        (outcomes(a=FIRST) | {"pending": "x"}, {}, "`pending` belongs inside"),
        (outcomes(a={"outcome": "o", "at_least": 1, "above": "median"}), {}, "only one of"),
        ({"characteristics": TWO, "group": "g"} | FIRST, {}, "not both"),
        ({"characteristics": TWO, "stratum": "age"} | FIRST, {}, "by 'age', the column 'age'"),
        ({"characteristics": TWO} | FIRST, {"reference": "m"}, "`reference` belongs inside"),
        ({"characteristics": TWO} | FIRST, {"populations": {"p": {"A": {"m": 1}}}}, "belongs in"),
    ],
)
def test_mistakes_are_named(data, settings, message):
    with pytest.raises(InputError, match=message):
        config(data, **settings)


def test_the_limit_on_questions():
    def asking(number):
        named = {f"outcome {i}": FIRST for i in range(number // 2)}
        return config({"characteristics": TWO, "outcomes": named})

    assert len(asking(limits.MAX_QUESTIONS).questions) == limits.MAX_QUESTIONS
    with pytest.raises(InputError, match=f"the limit is {limits.MAX_QUESTIONS}"):
        asking(limits.MAX_QUESTIONS + 2)
