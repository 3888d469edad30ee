import pytest
from hypothesis import given
from hypothesis import strategies as st

from targman.errors import UserError
from targman.experiment.translation import Sentence
from targman.web.markup import Markup


def translated(source, change=str.upper, backwards=False):
    """Word for word, in the same order or the reverse."""
    markup, sentences = Markup(source), {}
    for line in markup.lines:
        words = line.split()
        order = list(range(len(words)))[:: -1 if backwards else 1]
        sides = words, [change(words[index]) for index in order]
        spaced = [tuple(" " * bool(i) + word for i, word in enumerate(side)) for side in sides]
        links = tuple(zip(order, range(len(words)), strict=True))
        sentences[line] = Sentence(line, "".join(spaced[1]), *spaced, links)
    return markup.render(sentences)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a &lt;b&gt; &amp; c < d", "A &lt;B&gt; &amp; C &lt; D"),
        (
            "<!DOCTYPE html>\n<P title='x>y'>\n a\n</P>",
            "<!DOCTYPE html>\n<P title='x>y'>\n A\n</P>",
        ),
        ("a<br>b<!-- c > d --> e", "A<br>B<!-- c > d --> E"),
        ("a <code>b <i>c</i></code> d", "A <code>b <i>c</i></code> D"),
        ("<img> a <img alt=b> d", "<img> A <img alt=b> D"),
        (
            "<div class='notranslate'><div>a</div>b</div>c",
            "<div class='notranslate'><div>a</div>b</div>C",
        ),
        ("<style>a{}</STYLE>b<script>c", "<style>a{}</STYLE>B<script>c"),
        ("a~b c//d e\\f", "A~B C//D E\\F"),
        ("<p> <i>a</i> <b>b</b></p>", "<p> <i>A</i> <b>B</b></p>"),
    ],
)
def test_only_the_text_changes(source, expected):
    assert translated(source) == expected


def test_an_inline_tag_follows_its_word():
    assert translated('<a href="x">one</a> two', backwards=True) == 'TWO <a href="x">ONE</a>'


def test_a_translation_cannot_add_markup():
    assert translated("<p>a</p>", lambda _: "<script>") == "<p>&lt;script&gt;</p>"


def test_a_flood_of_tags_is_refused_or_passed():
    with pytest.raises(UserError, match="inline tags"):
        Markup("<b>a" * 501)
    for flood in ("<a ", "<!--", '<a b="', "<svg>", "<?", "<a = "):
        assert translated(flood * 20_000) == flood * 20_000


@given(st.lists(st.sampled_from(["<b>", "</b>", "<p>", "</p>", "<br/>", "<code>", "a", " ", "\n"])))
def test_no_tag_or_letter_is_lost(parts):
    source = "".join(parts)
    result = translated(source, str)
    assert result.count("a") == source.count("a")
    assert "".join(result.replace("a", "").split()) == "".join(source.replace("a", "").split())
