"""Translation edit rate (Snover et al. 2006), equal to sacreBLEU's with its default settings."""

import numpy as np

from targman.cores import thread_map
from targman.errors import UserError
from targman.eval.bleu import SACREBLEU_VERSION
from targman.eval.edits import count_edits
from targman.eval.metric import Floats, Metric, Texts, ratio
from targman.eval.ngrams import Tokens, word_ids

MAX_WORDS = 2_000


class Ter(Metric):
    """Columns: edits to the closest reference, and the references' mean length."""

    label = "TER"
    signature = f"tok:tercom|punct:yes|asian:no|{SACREBLEU_VERSION}"
    lower_is_better = ignores_case = True

    def statistics(self, texts: Texts) -> Floats:
        columns = word_ids([*texts.systems, *texts.references], lambda line: line.lower().split())
        for column in columns:
            if column.lengths.max() > MAX_WORDS:
                raise UserError(
                    f"line {column.lengths.argmax() + 1} is past TER's limit of {MAX_WORDS:,} "
                    "words: split it into sentences"
                )
        systems, references = columns[: len(texts.systems)], columns[len(texts.systems) :]

        def edits(pair: tuple[Tokens, Tokens]) -> Floats:
            return np.asarray(count_edits(*pair), float)

        counts = thread_map(edits, [(given, wanted) for given in systems for wanted in references])
        table, usable = np.reshape(counts, (len(systems), len(references), -1)), texts.usable
        fewest = np.where(usable, table, np.inf).min(axis=1)
        length = sum(reference.lengths for reference in references) / usable.sum(axis=0)
        return np.stack(np.broadcast_arrays(fewest, length), axis=-1)

    def value(self, totals: Floats) -> Floats:
        edits, length = totals[..., 0], totals[..., 1]
        return 100 * np.where(length > 0, ratio(edits, length), edits > 0)
