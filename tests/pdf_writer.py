"""Small PDFs for tests. Every letter is half an em wide, and no font is embedded."""

import unicodedata
import zlib

_CHARACTERS = "\n".join(
    f"<{n:02x}00> <{n:02x}ff> <{n:02x}00>" for n in (0, 3, 5, 6, 7, 32, 44, 251)
)
_TO_UNICODE = f"begincmap 8 beginbfrange\n{_CHARACTERS}\nendbfrange endcmap".encode()
_MARKS = "768 879 0 1456 1479 0 1611 1631 0 1840 1866 0"


def hexadecimal(text):
    return f"<{text.encode('utf-16-be').hex()}>"


def width(text, size=10):
    return sum(not unicodedata.combining(char) for char in text) * size / 2


def show(x, y, text, size=10, font="Text"):
    """Draw `text` from the left, `y` points below the top of the page."""
    return f"BT /{font} {size} Tf {x} {800 - y} Td {hexadecimal(text)} Tj ET\n"


def line(x, y, *runs):
    """Draw runs one after another. `^12` is a superscript and `*12` is bold."""
    content = ""
    for run in runs:
        size, lift = (6, 4) if run[0] == "^" else (10, 0)
        text = run[1:] if run[0] in "^*" else run
        content += show(x, y - lift, text, size, "Bold" if run[0] == "*" else "Text")
        x += width(text, size)
    return content


def column(lines, x=50, y=100):
    """Draw lines, each a string or a tuple of runs, 12 points apart."""
    runs = ((item,) if isinstance(item, str) else item for item in lines)
    return "".join(line(x, y + 12 * number, *item) for number, item in enumerate(runs) if any(item))


def stream(data, entries=""):
    data = zlib.compress(data.encode("latin-1") if isinstance(data, str) else data)
    head = f"<< /Length {len(data)} /Filter /FlateDecode {entries} >>\nstream\n"
    return head.encode() + data + b"\nendstream"


def _font(name, extra="/ToUnicode 3 0 R"):
    return (
        f"/{name} << /Type /Font /Subtype /Type0 /BaseFont /{name} /Encoding /Identity-H {extra}"
        f" /DescendantFonts [<< /Subtype /CIDFontType2 /BaseFont /{name} /DW 500 /W [{_MARKS}]"
        f" /FontDescriptor << /FontName /{name} /FontBBox [0 0 500 1000] >> >>] >>"
    )


def write_pdf(path, *pages, form="", picture=None, trailer="", to_unicode=_TO_UNICODE):
    """Write pages that may use /Form, /Picture and the fonts Text, Bold and Unmapped."""
    columns, rows, pixels = picture or (1, 1, b"\xff")
    resources = (
        f"<< /Font << {_font('Text')} {_font('Bold')} {_font('Unmapped', '')} >>"
        " /XObject << /Form 5 0 R /Picture 6 0 R >>"
        " /Properties << /Named << /ActualText (ct) >> >> >>"
    )
    kids = " ".join(f"{7 + 2 * number} 0 R" for number in range(len(pages)))
    image = f"/Subtype /Image /Width {columns} /Height {rows} /ColorSpace /DeviceGray"
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 600 800] >>".encode(),
        stream(to_unicode),
        resources.encode(),
        stream(form, "/Subtype /Form /BBox [0 0 600 800]"),
        stream(pixels, f"{image} /BitsPerComponent 8"),
    ]
    for content in pages:
        page = f"<< /Type /Page /Parent 2 0 R /Resources 4 0 R /Contents {len(objects) + 2} 0 R >>"
        objects += [page.encode(), stream(content)]
    data, table = bytearray(b"%PDF-1.7\n"), "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(data):010} 00000 n \n"
        data += f"{number} 0 obj\n".encode() + body + b"\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{len(data)}\n%%EOF\n"
    path.write_bytes(data + f"xref\n0 {size}\n{table}{end}".encode())
    return path


SCAN = "q 600 0 0 800 0 0 cm /Picture Do Q"
