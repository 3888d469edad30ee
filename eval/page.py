"""A self-contained HTML page: it holds its style, fonts, data and script, and fetches nothing."""

import base64
import hashlib
import json
from html import escape
from importlib import resources

from targman.text.fonts import FONT_STACK, HANDS, font_css
from targman.text.profile import Profile


def page(title: str, body: str, script: str = "", data: object = None) -> str:
    """`body` is HTML. `script` names a file in `assets/`, where `data` is a variable."""
    policy = "default-src 'none'; style-src 'unsafe-inline'; font-src data:; img-src data:"
    if script:
        code = f"const hands = {json.dumps(HANDS)};\n{_asset('elements.js')}{_asset(script)}"
        digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
        policy += f"; script-src 'sha256-{digest}'"
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")
        body += f'\n<script type="application/json" id="data">{text}</script>'
        body += f'\n<script type="module">{code}</script>'
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
<style>{font_css()}body{{font-family:{FONT_STACK}}}
{_asset("page.css")}</style>
</head>
<body>
<h1>{escape(title)}</h1>
{body}
</body>
</html>
"""


def section(heading: str, *parts: str) -> str:
    """A heading above pieces of HTML."""
    return f"<section><h2>{escape(heading)}</h2>\n{''.join(parts)}</section>\n"


def note(text: str) -> str:
    """A line of small print."""
    return f'<p class="note">{escape(text)}</p>'


def figures(*charts: str) -> str:
    """Charts side by side, as far as they fit."""
    return f'<div class="figures">{"".join(charts)}</div>'


def language_attributes(profile: Profile) -> dict[str, str]:
    """The HTML attributes for text in a language."""
    return {"lang": profile.code, "dir": profile.direction, "data-script": profile.script}


def _asset(name: str) -> str:
    return resources.files("targman.eval").joinpath("assets", name).read_text(encoding="utf-8")
