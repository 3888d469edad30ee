"""A synthetic corpus that translates word for word, in English, French and Syriac."""

import random

WORDS = [
    ("king", "roi", "ܡܠܟܐ"),
    ("house", "maison", "ܒܝܬܐ"),
    ("bread", "pain", "ܠܚܡܐ"),
    ("water", "eau", "ܡܝܐ"),
    ("city", "ville", "ܡܕܝܢܬܐ"),
    ("book", "livre", "ܟܬܒܐ"),
    ("wine", "vin", "ܚܡܪܐ"),
    ("sea", "mer", "ܝܡܐ"),
    ("field", "champ", "ܚܩܠܐ"),
    ("gold", "or", "ܕܗܒܐ"),
    ("oil", "huile", "ܡܫܚܐ"),
    ("priest", "prêtre", "ܟܗܢܐ"),
]
RECIPE = 'engine = "toy"\n[source]\nsegment = "none"\n[target]\nsegment = "none"\n'


def corpus_text(size=120, seed=1):
    """A corpus file with distinct rows, a third of them in Mark."""
    rng, rows = random.Random(seed), {}
    while len(rows) < size:
        en, fr, syr = zip(*rng.sample(WORDS, rng.randint(3, 5)), strict=True)
        stop = rng.choice([".", ""])
        rows[en] = [*(" ".join(words).capitalize() + stop for words in (en, fr)), " ".join(syr)]
    lines = [
        "\t".join([f"{'GEN' if n % 3 else 'MRK'} {n // 20 + 1}:{n % 20 + 1}", *cells])
        for n, cells in enumerate(rows.values())
    ]
    return "\n".join(["ref\ten\tfr\tsyr", *lines, ""])
