"""The forms that raters get: an offline page and a spreadsheet. Neither names a system."""

from pathlib import Path
from typing import Any

from targman.errors import UserError
from targman.eval.human.study import KEY, SCALES, Study
from targman.eval.page import language_attributes, page
from targman.files import atomic_path, write_text
from targman.text.fonts import FAMILIES
from targman.text.profile import get_profile

_PAGE = """<p>Rate each translation on its own, from 1 to 5 on both scales. A sentence may come
more than once, with different translations. This page sends nothing anywhere, and this browser
keeps your answers if you close it. When you have finished, press <b>Save ratings</b> and send
back the file that it gives you.</p>
<noscript>This page needs JavaScript. Use the spreadsheet instead.</noscript>
<div class="bar">
<label>Your name <input id="rater" type="text" dir="auto" maxlength="80"></label>
<span id="count" role="status"></span>
<button id="next">Next unrated</button>
<button id="save">Save ratings</button>
</div>
<div id="items"></div>"""
_WIDTHS = {"id": 12, "adequacy": 11, "fluency": 11, "comment": 28}
_TEXT_WIDTH = 48
_READING_ORDER = {"auto": 0, "ltr": 1, "rtl": 2}


def check_destination(folder: Path) -> None:
    """Refuse to replace anything: without its key, a study's ratings cannot be read."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        holds = "a study" if (folder / KEY).is_file() else "other files"
        raise UserError(f"{folder} already holds {holds}: choose a new folder")


def write_study(study: Study, folder: Path) -> None:
    """Make `folder`, with the key, the forms in `forms/`, and an empty `returned/`."""
    check_destination(folder)
    with atomic_path(folder) as scratch:
        (scratch / "returned").mkdir(parents=True)
        study.save(scratch)
        for form in study.forms:
            write_text(scratch / "forms" / f"{form}.html", form_page(study, form))
            _workbook(study, form).save(scratch / "forms" / f"{form}.xlsx")


def form_page(study: Study, form: str) -> str:
    """One form as a self-contained page."""
    data = {
        "form": form,
        "source": language_attributes(get_profile(study.source)),
        "target": language_attributes(get_profile(study.target)),
        "scales": SCALES,
        "items": [
            {
                "id": code,
                "source": item.source,
                "text": item.translation,
                "reference": item.reference,
            }
            for code, item in study.rows(form)
        ],
    }
    return page(_title(study), _PAGE, "form.js", data)


def _title(study: Study) -> str:
    source, target = get_profile(study.source).name, get_profile(study.target).name
    return f"Rating translations from {source} into {target}"


def _workbook(study: Study, form: str) -> Any:
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    texts = {"source": study.source, "reference": study.target, "translation": study.target}
    if not any(item.reference for item in study.items):
        del texts["reference"]
    header = ["id", *texts, *SCALES, "comment"]
    book = Workbook()
    sheet = book.active
    sheet.title = "Ratings"
    for line in _instructions(study):
        sheet.append([line])
    sheet.append(header)
    top = sheet.max_row
    for row, (code, item) in enumerate(study.rows(form), top + 1):
        sheet.cell(row, 1, code)
        for column, (name, language) in enumerate(texts.items(), 2):
            _set_text(sheet.cell(row, column), getattr(item, name), language)
    check = DataValidation("whole", "1", "5", showErrorMessage=True, allow_blank=True)
    check.error = "Give a whole number from 1 to 5."
    sheet.add_data_validation(check)
    for column, name in enumerate(header, 1):
        letter = get_column_letter(column)
        sheet.cell(top, column).font = Font(bold=True)
        sheet.column_dimensions[letter].width = _WIDTHS.get(name, _TEXT_WIDTH)
        if name in SCALES:
            check.add(f"{letter}{top + 1}:{letter}{sheet.max_row}")
    sheet.freeze_panes = sheet.cell(top + 1, 1)
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    return book


def _instructions(study: Study) -> list[str]:
    lines = [f"{_title(study)}. Give each row two numbers from 1 to 5, and send back this file."]
    for name, (question, answers) in SCALES.items():
        choices = ", ".join(f"{n} {answer.lower()}" for n, answer in enumerate(answers, 1))
        lines.append(f"{name.title()}: {question} {choices}.")
    return [*lines, ""]


def _set_text(cell: Any, text: str, language: str) -> None:
    from openpyxl.styles import Alignment, Font

    profile = get_profile(language)
    cell.value = text.replace("\ufffe", "").replace("\uffff", "") or "(no text)"  # not XML
    cell.data_type, cell.quotePrefix = "s", True  # never a formula, even after it is edited
    cell.font = Font(name=FAMILIES.get(profile.script, "Calibri"), size=12)
    cell.alignment = Alignment(
        horizontal="right" if profile.direction == "rtl" else None,
        vertical="top",
        wrap_text=True,
        readingOrder=_READING_ORDER[profile.direction],
    )
