"""What changes no count: the words, and settings that are offered as comments."""

from evenhand.core.labels import key
from evenhand.drafting import vocabulary as v
from evenhand.drafting.columns import nests
from evenhand.drafting.direction import is_adverse
from evenhand.drafting.draft import Draft, Line, names_of, value_of
from evenhand.drafting.places import is_id, is_split_by_scores, noun_of

MOST_COVARIATES, MOST_CATEGORIES = 8, 20


def offer_parent(draft: Draft) -> None:
    strata = draft.roles.get("stratum", [])
    if (given := draft.given("parent")) is not None:
        draft.put("parent", given)
    elif len(strata) == 1:
        outer = [c for c in draft.free if not c.is_yes_no and not c.is_time]
        outer = [
            c for c in outer if v.STRATUM.within(c.name) or not (c.is_number or strata[0].is_unique)
        ]
        outer = [c for c in outer if nests(strata[0], c)]
        if outer:
            parent = max(outer, key=lambda column: column.distinct)
            draft.take("parent", parent)
            draft.data["parent"] = Line(
                parent.name, f"each {strata[0].name} is in one", offered=True
            )


def offer_covariates(draft: Draft) -> None:
    """What may be a qualification: no characteristic, id, date or later decision."""
    if (given := draft.given("covariates")) is not None:
        draft.data |= {"covariates": names_of(given)} if given else {}
        return
    if not (is_split_by_scores(draft) if draft.is_tally else draft.roles.get("outcome")):
        return
    unlike = [v.CHARACTERISTIC, v.ETHNICITIES, v.ID, v.STRATUM, v.ENROLLED]
    unlike += [v.DECISION, v.SUCCESS, v.FAILURE, v.HARM]
    likely = [c for c in draft.free if c.distinct > 1 and not c.is_time]
    likely = [
        c for c in likely if c.is_number or (c.distinct <= MOST_CATEGORIES and not c.is_unique)
    ]
    likely = [
        c
        for c in likely
        if v.QUALIFICATION.within(c.name) or not any(t.within(c.name) for t in unlike)
    ]
    likely = [c for c in likely if not v.kind_of_groups(c.labels[:MOST_CATEGORIES])]
    likely = [c for c in likely if not is_id(c)]
    likely.sort(key=lambda c: (not v.QUALIFICATION.within(c.name), not c.is_number))
    if likely:
        why = "only what was known before the decision"
        draft.data["covariates"] = Line(names_of(likely[:MOST_COVARIATES]), why, offered=True)


def draft_words(draft: Draft) -> None:
    success, words = draft.success, {}
    names = [c.name for role in ("person", "weight", "counts") for c in draft.roles.get(role, [])]
    if people := [key(word) for name in names for word in v.PEOPLE.within(name)]:
        words["people"] = people[0] if people[0] == "staff" else people[0].removesuffix("s") + "s"
    elif success:
        words["people"] = success.people
    if success and "outcomes" not in draft.data:
        words["success"] = success.word
    elif name := value_of(draft.data.get("successes") or draft.data.get("outcome")):
        words["success"] = v.word_for(name, is_adverse(draft.config.get("adverse")))
    if stratum := noun_of(draft.roles.get("stratum", []), v.STRATUM):
        words["stratum"] = stratum
    if cycle := noun_of(draft.roles.get("cycle", []), v.CYCLE):
        words["cycle"] = cycle
    if success and success.people != "applicants":
        words["sorting"] = "where people are"
    example = {"people": "applicants", "success": "admitted", "stratum": "department"}
    draft.config["words"] = words or Line(example, offered=True)
    if "reference" not in draft.config and "characteristics" not in draft.data:
        draft.config["reference"] = Line(
            "a group's label", "by default the largest group", offered=True
        )
    draft.config.setdefault(
        "adverse", Line("true", "where a yes is bad, as with a dismissal", offered=True)
    )
