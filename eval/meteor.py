"""METEOR (Banerjee and Lavie 2005), equal to NLTK's: words match by form, stem, then synonym."""

from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import nltk

from targman.eval.bleu import word_splitter
from targman.eval.means import Pair, VerseMean
from targman.eval.ngrams import Splitter
from targman.eval.wordnet import load_wordnet
from targman.text.profile import Profile

_ALPHA, _BETA, _GAMMA = 0.9, 3, 0.5
_PORTER = "porter"  # NLTK's default, which alone goes with WordNet
_STEMMERS = {
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "en": _PORTER,
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
}

Synonyms = Callable[[str], Collection[str]]


class Words(NamedTuple):
    """A line's words in lower case, and their stems."""

    forms: list[str]
    stems: list[str]


class Meteor(VerseMean):
    """With the language's stemmer, or with the English tools that the Coptic paper used."""

    ignores_case = True

    def __init__(self, profile: Profile, tokenizer: str, paper: bool) -> None:
        stemmer = _PORTER if paper else _STEMMERS.get(profile.code.partition("-")[0], "none")
        tokenizer = "treebank" if paper else tokenizer
        self._analyze = _analyzer(tokenizer, stemmer)
        self._synonyms = load_wordnet().synonyms if stemmer == _PORTER else None
        synonyms = "wordnet" if self._synonyms else "none"
        settings = f"tok:{tokenizer}|stem:{stemmer}|syn:{synonyms}|nltk:{nltk.__version__}"
        super().__init__("METEOR", settings, paper=paper, best=not paper)

    def score_pairs(self, pairs: Sequence[Pair]) -> list[float]:
        analyze = self._analyze
        return [meteor(analyze(p.hypothesis), analyze(p.reference), self._synonyms) for p in pairs]


def meteor(given: Words, wanted: Words, synonyms: Synonyms | None) -> float:
    """The score of one hypothesis against one reference."""
    links: dict[int, int] = {}
    _link(links, given.forms, wanted.forms)
    _link(links, given.stems, wanted.stems)
    if synonyms:
        _link(links, given.stems, wanted.stems, synonyms)  # NLTK looks up stems, not words
    if not links:
        return 0.0
    chunks = sum(links.get(word - 1) != other - 1 for word, other in links.items())
    mean = len(links) / (_ALPHA * len(wanted.forms) + (1 - _ALPHA) * len(given.forms))
    return mean * (1 - _GAMMA * (chunks / len(links)) ** _BETA)


def _link(
    links: dict[int, int], given: list[str], wanted: list[str], synonyms: Synonyms | None = None
) -> None:
    """From the end, link each free hypothesis word to the last free reference word that fits."""
    taken = set(links.values())
    free: dict[str, list[int]] = {}
    for place, word in enumerate(wanted):
        if place not in taken:
            free.setdefault(word, []).append(place)
    for index in range(len(given) - 1, -1, -1):
        if index in links:
            continue
        word = given[index]
        if synonyms and (fitting := [other for other in synonyms(word) if free.get(other)]):
            word = max(fitting, key=lambda other: free[other][-1])
        if places := free.get(word):
            links[index] = places.pop()


@cache
def _analyzer(tokenizer: str, stemmer: str) -> Callable[[str], Words]:
    """Shared by all scorers, since a study scores the same references many times."""
    split = _treebank() if tokenizer == "treebank" else word_splitter(tokenizer)
    stem: Callable[[str], str] = str
    if stemmer != "none":
        tool = nltk.PorterStemmer() if stemmer == _PORTER else nltk.SnowballStemmer(stemmer)
        stem = lru_cache(1 << 17)(tool.stem)

    @lru_cache(1 << 15)
    def analyze(line: str) -> Words:
        forms = list(map(str.lower, split(line)))
        return Words(forms, list(map(stem, forms)))

    return analyze


def _treebank() -> Splitter:
    """NLTK's `word_tokenize`, less its downloaded list of English abbreviations."""
    sentences, words = nltk.PunktSentenceTokenizer(), nltk.NLTKWordTokenizer()
    return lambda line: [word for part in sentences.tokenize(line) for word in words.tokenize(part)]
