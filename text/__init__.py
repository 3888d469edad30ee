"""One language's strings: normalise, tokenise, case, romanise, split into subwords, add noise."""
