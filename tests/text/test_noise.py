from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from targman.errors import UserError
from targman.text.noise import Damager, Noise, built_in_tables, look_alikes

LINE = "ⲡϫⲱⲱⲙⲉ ⲙⲡⲉϫⲡⲟ ⲛⲧⲉⲡⲣⲱⲙⲉ ⲁϥⲉⲓ ⲉⲃⲟⲗ ϩⲛ ⲧⲡⲟⲗⲓⲥ ⲁⲩⲱ ⲁϥⲃⲱⲕ ⲉⲡⲉϥⲏⲓ"


def damaged(lines, seed=1, **chances):
    return list(Damager(Noise(**{"rate": 1.0} | chances), "cop", seed).lines(lines))


def test_each_kind_of_damage_has_the_papers_rate():
    (misread,) = damaged(["ⲁⲃ" * 20_000], lacuna=0, swap=0)
    counts = Counter(misread)
    assert set(counts) == set("ⲁⲃⲟⲉ")
    assert counts["ⲃ"] == 20_000
    assert [counts["ⲟ"], counts["ⲉ"]] == pytest.approx([1000, 1000], rel=0.1)
    assert damaged(["ⲃ" * 50_000], swap=0)[0].count("[]") == pytest.approx(1000, rel=0.1)
    assert damaged(["ⲃⲅⲇⲍ" * 20_000], lacuna=0)[0].count("ⲅⲃ") == pytest.approx(400, rel=0.2)


def test_rates_nest_and_the_seed_decides():
    some, more = (damaged([LINE] * 1000, rate=rate) for rate in (0.1, 0.5))
    assert sum(line != LINE for line in more) == pytest.approx(500, abs=50)
    assert all(few in (LINE, many) for few, many in zip(some, more, strict=True))
    assert more == damaged([LINE] * 1000, rate=0.5) != damaged([LINE] * 1000, 2, rate=0.5)


@given(st.text())
def test_no_rate_changes_nothing_and_swaps_lose_nothing(line):
    assert damaged([line], rate=0.0) == [line]
    assert Counter(damaged([line], misread=0, lacuna=0, swap=0.5)[0]) == Counter(line)


def test_marks_capitals_and_lacunae_stay_whole():
    assert damaged(["ⲛ\u0304Ⲙ"], misread=1, lacuna=0, swap=0) == ["ⲩ\u0304Ⲛ"]
    assert damaged(["[]ⲃ\u0304"], lacuna=0, swap=1) == ["ⲃ\u0304[]"]


def test_the_built_in_tables():
    paper, other = look_alikes("", "cop"), look_alikes("cop-other", "cop")
    assert (len(paper), paper["ⲣ"], look_alikes("", "syr")["ܕ"]) == (16, "ⲩⲙ", "ܪ")
    assert not any(set(paper.get(letter, "")) & set(alike) for letter, alike in other.items())
    assert all(look_alikes(name, "en") for name in built_in_tables())
    assert look_alikes("", "en") == {}


@pytest.mark.parametrize("value", ['"eo"', '"e, o"', '["e", "o", "c"]'])
def test_a_table_as_people_write_it(tmp_path, value):
    (tmp_path / "mine.toml").write_text(f"\ufeffc = {value}\r\n", encoding="utf-8")
    assert look_alikes(str(tmp_path / "mine.toml"), "en") == {"c": "eo"}


@pytest.mark.parametrize("text", ['rn = "m"', "c = 1", "ⲁ = ⲟ"])
def test_a_bad_table_is_named(tmp_path, text):
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match=r"mine\.toml.*write a line such as"):
        look_alikes(str(tmp_path / "mine.toml"), "en")


def test_the_command_damages_lines_and_only_its_own_column(cli):
    lines = cli("noise", "--lang", "cop", "--rate", 0.5, "--seed", 3, stdin=f"{LINE}\n\n" * 9)
    assert lines.stdout.splitlines() == damaged([LINE, ""] * 9, 3, rate=0.5)
    table = cli("noise", "--lang", "cop", stdin=f"ref\tcop\tfr\nMRK 1:1\t{LINE}\t{'le ' * 99}\n")
    assert table.stdout == f"ref\tcop\tfr\nMRK 1:1\t{damaged([LINE])[0]}\t{'le ' * 99}\n"


def test_the_command_explains_mistakes(cli):
    assert "from 0 to 1, not 50" in cli("noise", "--lang", "cop", "--rate", 50, stdin="").stderr
    assert "cop-other" in cli("noise", "--lang", "cop", "--table", "absent", stdin="").stderr
    assert "no letter is misread" in cli("noise", "--lang", "en", stdin="").stderr
