import json

import numpy as np
import pytest

from evenhand import InputError, compare
from evenhand.small_samples.beta import Beta
from support import evenhand


def test_martians():
    result = compare({"Martians": (4, 5), "Earthlings": (80, 100)})
    martians, earthlings = result["Martians"], result["Earthlings"]
    assert (round(martians["p_below"], 4), round(martians["p_below_centred"], 3)) == (0.6413, 0.431)
    assert (round(martians["rate_lower"], 6), round(martians["rate_upper"], 5)) == (
        0.418197,
        0.93715,
    )
    assert (round(earthlings["rate_lower"], 5), round(earthlings["rate_upper"], 6)) == (
        0.72541,
        0.856241,
    )
    assert (martians["mode"], martians["verdict"]) == (0.8, "undetermined")
    assert Beta(5, 2).density(np.array([0.8, 0.2])) == pytest.approx([2.4576, 0.0384])
    swing = [martians[f"disparity_{name}"] for name in ("one_fewer", "index", "one_more")]
    assert swing == pytest.approx([0.759036, 1, 1.23529], abs=5e-6)


def test_ppg():
    row = compare({"group": (78, 200), "others": (5186, 9800)})["group"]  # 52.64% overall
    assert row["ppg"] == pytest.approx(0.39 - 0.5264)
    assert (round(row["ppg_margin"], 6), row["ppg_flag"], row["ppg1_flag"]) == (
        0.069296,
        True,
        True,
    )
    assert compare({"group": (1, 10), "others": (90, 100)})["group"]["ppg1_flag"] is None


@pytest.mark.parametrize(("successes", "flagged"), [(45, True), (48, False)])
def test_four_fifths(successes, flagged):
    assert compare({"a": (successes, 100), "b": (60, 100)})["a"]["four_fifths_flag"] is flagged


def test_flags_and_words_turn_round_when_yes_is_bad():
    groups = {"a": (60, 200), "b": (100, 1000)}
    flags = ["disparity_flag", "four_fifths_flag", "ppg_flag", "ppg1_flag"]
    good, bad = compare(groups), compare(groups, adverse=True)
    assert [good["a"][flag] for flag in flags] == [False] * 4
    assert [bad["a"][flag] for flag in flags] == [True] * 4
    assert "better for a" in str(good)
    assert "worse for a" in str(bad)


def test_a_verdict_needs_both_priors():
    row = compare({"a": (0, 2), "b": (10, 1000)})["a"]  # the uniform prior alone would say higher
    assert row["p_below"] < 0.05
    assert row["verdict"] == "undetermined"
    assert "priors disagree" in row["note"]


def test_edge_counts_give_a_value_or_an_explained_blank():
    result = compare({"nobody": (0, 0), "none": (0, 9), "also none": (0, 9)})
    assert (result["nobody"]["rate"], result["nobody"]["p_below"]) == (None, None)
    assert "Nobody" in result["nobody"]["note"]
    assert (result["none"]["mode"], result["none"]["disparity_index"]) == (0, None)
    assert result["none"]["p_below"] == pytest.approx(0.5)
    assert "rate of zero" in result["none"]["note"]
    assert "Nobody" in str(result)
    assert "reference group" in compare({"a": (5, 5), "b": (0, 0)})["a"]["note"]
    huge = compare({"a": (2_000_000, 5_000_000), "b": (2_001_000, 5_000_000)})["a"]
    assert (huge["p_below"], huge["verdict"]) == (pytest.approx(0.7407, abs=1e-4), "negligible")


@pytest.mark.parametrize(
    ("counts", "message"),
    [((6, 5), "more than"), ((-1, 5), "negative"), ((1.5, 5), "whole"), (3, "two")],
)
def test_impossible_counts(counts, message):
    with pytest.raises(InputError, match=message):
        compare({"a": counts, "b": (1, 2)})


def test_command_line(tmp_path):
    groups = "Martians=4/5", "Earthlings=80/100"
    assert "0.6413" in evenhand("compare", *groups, "--plot", tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    result = json.loads(evenhand("compare", *groups, "--json", "--prior", 2, 2, "--interval", 0.5))
    assert result["groups"][0]["mode"] == pytest.approx(5 / 7)
    assert "more than" in evenhand("compare", "a=6/5", "b=1/2", status=2)
    assert "negative" in evenhand("compare", "a=-1/5", "b=1/2", status=2)


def test_the_table_has_classical_tests_and_names_disagreements(example):
    rows = example.table("small_samples").query("group == 'female'").set_index("stratum")
    # Mantel and Haenszel's closed form gives 0.9047 for men against women.
    assert rows.cmh_odds_ratio[""] == pytest.approx(1 / 0.9047, abs=1e-3)
    assert rows.cmh_p[""] == pytest.approx(0.2169, abs=1e-3)
    assert rows.p_below["B"] == pytest.approx(
        compare({"f": (17, 25), "m": (353, 560)})["f"]["p_below"]
    )
    assert (rows.model_verdict[""], rows.disagreement[""]) == ("lower", "")
