"""Small charts as SVG, to set in a page or save as a file. A value of None is left out."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape

Values = Sequence[float | None]
Scale = Callable[[float], float]

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 560, 56, 540, 34, 250
_LETTER = 7  # about the width of a character


def line_chart(
    title: str,
    series: Mapping[str, Sequence[tuple[float, float]]],
    x_title: str,
    y_title: str,
) -> str:
    """A line through each series' (x, y) points."""
    xs, ys = zip(*itertools.chain(*series.values()), strict=True)
    y, parts = _value_axis(ys, y_title)
    ticks = _ticks(xs)
    x = _scale(ticks[0], ticks[-1], _LEFT + 12, _RIGHT - 12)
    parts += [_text(x(tick), _BOTTOM + 18, _number(tick)) for tick in ticks]
    for (name, points), colour in zip(series.items(), itertools.cycle(_COLOURS)):
        path = " ".join(f"{x(a):.1f},{y(b):.1f}" for a, b in sorted(points))
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [_dot(x(a), y(b), colour, f"{name}, {_number(a)}: {b:.4g}") for a, b in points]
    return _with_legend(title, parts, series, x_title)


def bar_chart(
    title: str, groups: Sequence[str], series: Mapping[str, Values], x_title: str, y_title: str
) -> str:
    """For each group, a bar for each series."""
    values = [value for row in series.values() for value in row if value is not None]
    y, parts = _value_axis([0, *values], y_title)
    step = (_RIGHT - _LEFT) / len(groups)
    width = 0.8 * step / len(series)
    parts += [_text(_LEFT + (i + 0.5) * step, _BOTTOM + 18, name) for i, name in enumerate(groups)]
    for slot, (name, row) in enumerate(series.items()):
        for index, value in enumerate(row):
            if value is not None:
                left, top = _LEFT + (index + 0.1) * step + slot * width, y(max(value, 0))
                box = (left, top, 0.92 * width, abs(y(value) - y(0)))
                hint = f"{name}, {groups[index]}: {value:.4g}"
                parts.append(_box(*box, _COLOURS[slot % len(_COLOURS)], hint))
    return _with_legend(title, parts, series, x_title)


def interval_chart(title: str, intervals: Mapping[str, tuple[float, float, float]]) -> str:
    """For each name, a dot on a line: (low, value, high)."""
    ticks = _ticks([value for interval in intervals.values() for value in interval])
    left, bottom = _label_width(intervals), _TOP + 26 * len(intervals)
    x = _scale(ticks[0], ticks[-1], left + 10, _RIGHT)
    parts = [_line(x(tick), _TOP, x(tick), bottom) for tick in ticks]
    parts += [_text(x(tick), bottom + 16, _number(tick)) for tick in ticks]
    for row, (name, (low, value, high)) in enumerate(intervals.items()):
        y, colour = _TOP + 13 + 26 * row, _COLOURS[row % len(_COLOURS)]
        parts.append(_text(left, y + 4, _shorten(name), "end"))
        parts.append(_line(x(low), y, x(high), y, colour, 3))
        parts.append(_dot(x(value), y, colour, f"{name}: {value:.4g}, {low:.4g} to {high:.4g}"))
    return _svg(title, parts, _WIDTH, bottom + 26)


def heat_map(
    title: str,
    columns: Sequence[str],
    rows: Mapping[str, Values],
    digits: int,
    span: Sequence[float] = (),
) -> str:
    """A grid of numbers, darker where they are greater. Maps of one `span` share their shades."""
    values = span or [value for row in rows.values() for value in row if value is not None]
    shade = _scale(min(values, default=0), max(values, default=0), 0.06, 0.95)
    left, width, top = _label_width(rows), max(64, _label_width(columns)), _TOP + 22
    parts = [_text(left + (i + 0.5) * width, top - 8, _shorten(c)) for i, c in enumerate(columns)]
    for row, (name, cells) in enumerate(rows.items()):
        y = top + 22 * row
        parts.append(_text(left - 6, y + 15, _shorten(name), "end"))
        for column, value in enumerate(cells):
            if value is not None:
                x, depth = left + column * width, shade(value)
                fill = "#" + "".join(f"{round(255 - depth * c):02x}" for c in (255, 160, 95))
                parts.append(_box(x, y, width - 1, 21, fill, f"{name}, {columns[column]}"))
                ink = "#fff" if depth > 0.7 else "#111"
                parts.append(_text(x + width / 2, y + 15, f"{value:.{digits}f}", fill=ink))
    width = max(left + width * len(columns), (_LETTER + 1) * len(title)) + 10
    return _svg(title, parts, width, top + 22 * len(rows) + 8)


def _ticks(values: Sequence[float]) -> list[float]:
    """Round numbers that span the values."""
    low, high = round(min(values), 9), round(max(values), 9)
    if low == high:
        low, high = (0, high) if high > 0 else (low, low + 1)
    unit = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= 6)
    return [step * index for index in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _scale(low: float, high: float, start: float, end: float) -> Scale:
    return lambda value: start + (end - start) * (value - low) / ((high - low) or 1)


def _value_axis(values: Sequence[float], title: str) -> tuple[Scale, list[str]]:
    ticks = _ticks(values)
    y = _scale(ticks[0], ticks[-1], _BOTTOM, _TOP)
    parts = [f'<g transform="rotate(-90)">{_text(-(_TOP + _BOTTOM) / 2, 14, title)}</g>']
    for tick in ticks:
        parts.append(_line(_LEFT, y(tick), _RIGHT, y(tick)))
        parts.append(_text(_LEFT - 6, y(tick) + 4, _number(tick), "end"))
    return y, parts


def _with_legend(title: str, parts: list[str], names: Iterable[str], x_title: str) -> str:
    parts = [*parts, _text((_LEFT + _RIGHT) / 2, _BOTTOM + 38, x_title)]
    x, y = _LEFT, _BOTTOM + 62
    for name, colour in zip(names, itertools.cycle(_COLOURS)):
        width = 16 + _label_width([name])
        if x + width > _WIDTH:
            x, y = _LEFT, y + 18
        parts += [_box(x, y - 10, 11, 11, colour, name), _text(x + 16, y, _shorten(name), "start")]
        x += width
    return _svg(title, parts, _WIDTH, y + 12)


def _svg(title: str, parts: list[str], width: float, height: float) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'role="img" aria-label="{escape(title)}" font-family="system-ui, sans-serif" '
        f'font-size="12"><rect width="100%" height="100%" fill="#fff"/>'
        f'<text x="4" y="16" font-size="14" font-weight="600">{escape(title)}</text>'
        f"{''.join(parts)}</svg>"
    )


def _number(value: float) -> str:
    return f"{value:,.10g}"


def _shorten(label: str) -> str:
    return label if len(label) <= 32 else f"{label[:15]}…{label[-16:]}"


def _label_width(labels: Iterable[str]) -> int:
    return 12 + _LETTER * max(len(_shorten(label)) for label in labels)


def _text(x: float, y: float, text: str, anchor: str = "middle", fill: str = "#333") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{fill}">{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str = "#ddd", width: int = 1) -> str:
    path = f"M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}"
    return f'<path d="{path}" stroke="{colour}" stroke-width="{width}"/>'


def _dot(x: float, y: float, colour: str, hint: str) -> str:
    place = f'cx="{x:.1f}" cy="{y:.1f}" r="4.5"'
    return f'<circle {place} fill="{colour}"><title>{escape(hint)}</title></circle>'


def _box(x: float, y: float, width: float, height: float, colour: str, hint: str) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {place} fill="{colour}"><title>{escape(hint)}</title></rect>'
