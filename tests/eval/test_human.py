"""Every rating here is synthetic."""

import json
import random
import shutil
import subprocess
import zipfile

import numpy as np
import openpyxl
import pytest
from browser_pages import fonts_used, offline_page

from targman.errors import UserError
from targman.eval.human.agreement import agreement, correlation
from targman.eval.human.ratings import parse_rating, read_ratings
from targman.eval.human.study import Study

HOSTILE = '=1+1 </script><img src=x onerror="alert(1)"> & "so", on'
SOURCES = [HOSTILE, *(f"The king saw city {n}." for n in range(1, 8))]
GOOD = ["ܡܰܠܟܳܐ.", *(f"ܡܠܟܐ ܚܙܐ {n}" for n in range(1, 8))]
POOR = ["ܡܠܟܐ", "", *(f"king ܚܙܐ {n}" for n in range(2, 8))]


@pytest.fixture
def make(cli, tmp_path):
    def study(*options, folder="study"):
        for name, lines in (("source", SOURCES), ("strong", GOOD), ("weak", POOR)):
            (tmp_path / f"{name}.txt").write_text("\n".join(lines))
        files = (
            tmp_path / "strong.txt",
            tmp_path / "weak.txt",
            "--source",
            tmp_path / "source.txt",
        )
        languages = ("--src", "en", "--tgt", "syr")
        return cli("human", "make", *files, *languages, "-o", tmp_path / folder, *options)

    return study


@pytest.fixture
def study(make, tmp_path):
    make()
    return Study.load(tmp_path / "study")


def synthetic(item):
    return (5, 4) if "strong" in item.systems else (2, 1)


def test_forms_are_blind_and_each_has_its_own_order(make, tmp_path):
    make("--raters", 3)
    make("--raters", 3, folder="again")
    study = Study.load(tmp_path / "study")
    assert study == Study.load(tmp_path / "again")
    assert len(study.items) == 15 and study.items[0].systems == ("strong", "weak")
    orders = {tuple(form.values()) for form in study.forms.values()}
    assert len(orders) == 3 and all(sorted(order) == list(range(15)) for order in orders)
    assert len({code for form in study.forms.values() for code in form}) == 45
    forms = tmp_path / "study" / "forms"
    assert "weak" not in (forms / "rater-2.html").read_text()
    with zipfile.ZipFile(forms / "rater-2.xlsx") as book:
        assert not any(b"weak" in book.read(name) for name in book.namelist())


def test_a_study_is_never_replaced(make, study, tmp_path):
    assert "already holds a study" in make("--seed", 1).stderr
    assert Study.load(tmp_path / "study") == study


def fill_workbook(study, folder, form, target):
    book = openpyxl.load_workbook(folder / "forms" / f"{form}.xlsx")
    items = dict(study.rows(form))
    for code, source, _, adequacy, fluency, _ in book.active.iter_rows(min_row=6):
        adequacy.value, fluency.value = synthetic(items[code.value])
        assert (source.data_type, source.value) == ("s", items[code.value].source)
    book.save(target)


def test_from_spreadsheets_to_the_report(cli, make, tmp_path):
    make("--raters", 3)
    folder = tmp_path / "study"
    study = Study.load(folder)
    for form in study.forms:
        fill_workbook(study, folder, form, folder / "returned" / f"synthetic {form}.xlsx")
    shutil.copy(folder / "returned" / "synthetic rater-1.xlsx", folder / "returned" / "twice.xlsx")
    (folder / "returned" / "~$lock.xlsx").write_text("x")
    result = cli("human", "report", folder, "--json", "-o", tmp_path / "ratings.html")
    found = json.loads(result.stdout)
    strong, weak = found["systems"]
    ratings = [5] * 3 + [2] * 21
    assert strong["adequacy"]["distribution"] == [0, 0, 0, 0, 24]
    assert weak["adequacy"]["mean"] == pytest.approx(np.mean(ratings))
    assert weak["adequacy"]["deviation"] == pytest.approx(np.std(ratings, ddof=1))
    assert (strong["correlation"], weak["correlation"]) == (None, pytest.approx(1))
    assert found["agreement"]["fluency"]["alpha"] == 1
    assert found["pairs"][0]["difference"] == pytest.approx(-3 * 7 / 8)
    assert found["sentences"][0]["overall"] == 4.5
    page = (tmp_path / "ratings.html").read_text()
    assert "<img" not in page and page.count("<svg") == 2
    assert "Krippendorff" in cli("human", "report", folder, "--format", "latex").stdout


@pytest.mark.parametrize(
    ("head", "row", "foot"),
    [
        ("id,adequacy,fluency\n", "{code},{a},{f}\n", ""),
        ("\ufeffMine\r\n\r\nID;Adequacy (1-5);FLUENCY\r\n", "{lower};{a},0; {f} \r\n;;\r\n", ""),
        ("fluency\tnote\tid\tadequacy\n", "{f}/5\t\t{code}\t{a} - so\n", "3.2\t\tAverage\t4\n"),
        ('"id","adequacy","fluency"\n', '"{code}","\'{a}","{f}.00"\n', ",3.6,2.6\nThank you\n"),
    ],
)
def test_tables_as_raters_save_them(study, tmp_path, head, row, foot):
    rows = []
    for code, item in study.rows("form"):
        a, f = synthetic(item)
        rows.append(row.format(code=code, lower=code.lower(), a=a, f=f))
    random.Random(1).shuffle(rows)
    (tmp_path / "synthetic.csv").write_bytes((head + "".join(rows) + foot).encode())
    ratings = read_ratings(study, [tmp_path / "synthetic.csv"])
    assert ratings.raters == ["synthetic"]
    assert ratings.values[:, 0].T.tolist() == [list(synthetic(item)) for item in study.items]


@pytest.mark.parametrize(("text", "value"), [("٤", 4), ("Most", 4), ("N/A", None), ("-", None)])
def test_other_ways_to_write_a_rating(text, value):
    assert parse_rating(text, "adequacy", "here") == value


@pytest.mark.parametrize(
    ("row", "message"),
    [
        *[
            (f"{{}};3;{bad}", f"line 2: fluency is '{bad}'")
            for bad in ("0", "6", "3,5", "3-4", "45")
        ],
        ("{};-1;3", "adequacy is '-1'; give a whole number from 1 to 5"),
        ("{};4/10;3", "adequacy is '4/10'"),
        ("BCDFGHJ;3;3", "no form of this study has the id 'BCDFGHJ'"),
        (";3;3", "has the id ''"),
        ("{0};3;3\n{0};4;3", "line 3: synthetic gave this item 3"),
        ("{};;", "no ratings in"),
        (None, "the file is empty"),
    ],
)
def test_bad_ratings_name_their_place(study, tmp_path, row, message):
    code = next(iter(study.forms["form"]))
    text = f"id;adequacy;fluency\n{row.format(code)}" if row else ""
    (tmp_path / "synthetic.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        read_ratings(study, [tmp_path / "synthetic.csv"])


def test_who_the_raters_of_a_shared_form_are(study, tmp_path):
    code = next(iter(study.forms["form"]))
    returned = tmp_path / "study" / "returned"
    for name, row in {
        "form": ",3,3",
        "form (1)": ",4,3",  # another person's attachment
        "form - Copy": ",3,3",  # a copy
        "both": f"Synthetic A,3,3\n{code},synthetic B,1,1",
        "again": "synthetic a,3,3",
    }.items():
        (returned / f"{name}.csv").write_text(f"id,rater,adequacy,fluency\n{code},{row}\n")
    ratings = read_ratings(study, [returned])
    assert sorted(ratings.values[0, :, study.forms["form"][code]]) == [1, 3, 3, 4]


def test_damaged_and_oversized_workbooks_are_refused(study, tmp_path):
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "study/forms/form.xlsx").read_bytes()[:900])
    with zipfile.ZipFile(
        tmp_path / "large.ods", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as book:
        book.writestr("content.xml", b" " * (65 << 20))
    for name, message in (("cut.xlsx", "damaged"), ("large.ods", "limit of 64 MiB")):
        with pytest.raises(UserError, match=message):
            read_ratings(study, [tmp_path / name])


def test_agreement_matches_published_examples():
    # Krippendorff (2011), "Computing Krippendorff's alpha-reliability": ordinal alpha is 0.815.
    rows = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    ratings = np.array([[np.nan if c == "." else int(c) for c in row] for row in rows])
    assert agreement(ratings)["alpha"] == pytest.approx(0.815, abs=0.0005)
    # By hand: half the pairs agree, and chance is (3/8)² + (4/8)² + (1/8)² = 13/32.
    found = agreement(np.array([[1.0, 1, 2, 2], [1, 2, 2, 5]]))
    assert (found["exact"], found["within_one"]) == (0.5, 0.75)
    assert found["kappa"] == pytest.approx(3 / 19)


def test_figures_that_cannot_be_computed_are_absent():
    assert set(agreement(np.array([[1.0, 2]])).values()) == {None}
    assert agreement(np.full((2, 3), 5.0))["alpha"] is None
    assert correlation(np.array([1.0, np.nan]), np.array([2.0, 3])) is None


@pytest.mark.heavy
def test_libreoffice_runs_no_formula_and_its_files_are_read(study, tmp_path, unavailable):
    office = shutil.which("soffice") or unavailable("needs LibreOffice Calc")
    fill_workbook(study, tmp_path / "study", "form", tmp_path / "synthetic.xlsx")
    expected = read_ratings(study, [tmp_path / "synthetic.xlsx"]).values
    for kind in ("ods", "xlsx", "csv:Text - txt - csv (StarCalc):59,34,76"):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        options = ["--headless", "--convert-to", kind, "--outdir", tmp_path / "saved"]
        subprocess.run([office, profile, *options, tmp_path / "synthetic.xlsx"], check=True)
        saved = tmp_path / "saved" / f"synthetic.{kind.partition(':')[0]}"
        assert (read_ratings(study, [saved]).values == expected).all()
    assert HOSTILE.replace('"', '""') in saved.read_text()


@pytest.mark.heavy
def test_the_form_in_a_browser(study, tmp_path, unavailable):
    with offline_page(tmp_path / "study" / "forms" / "form.html", unavailable) as page:
        assert page.get_by_text(HOSTILE, exact=True).count() == 1
        code = next(code for code, item in study.rows("form") if item.source == HOSTILE)
        assert page.locator(f"#{code} [lang=syr]").get_attribute("dir") == "rtl"
        assert fonts_used(page, f"#{code} [lang=syr]") == {"Noto Sans Syriac": True}
        page.fill("#rater", "Synthetic rater")
        page.fill(f"[name=comment-{code}]", '=A1, "so"')
        for code, item in study.rows("form")[1:]:
            for scale, value in zip(("adequacy", "fluency"), synthetic(item), strict=True):
                page.check(f"[name={scale}-{code}][value='{value}']")
        page.reload()
        assert page.inner_text("#count") == "14 of 15 rated"
        page.click("#next")
        page.keyboard.press("ArrowRight")
        with page.expect_download() as download:
            page.click("#save")
        saved = tmp_path / download.value.suggested_filename
        download.value.save_as(saved)
    ratings = read_ratings(study, [saved])
    assert (saved.name, ratings.raters) == ("form-Synthetic-rater-ratings.csv", ["Synthetic rater"])
    assert [comment.text for comment in ratings.comments] == ['\'=A1, "so"']
    first, *others = study.forms["form"].values()
    assert ratings.values[0, 0, first] == 2 and np.isnan(ratings.values[1, 0, first])
    assert all(tuple(ratings.values[:, 0, i]) == synthetic(study.items[i]) for i in others)
