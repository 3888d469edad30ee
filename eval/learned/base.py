"""What the learned metrics share: finding a checkpoint, and refusing text that it cannot read."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from targman.errors import UserError
from targman.eval.means import VerseMean
from targman.eval.metric import Floats, Texts
from targman.text.profile import Profile, get_profile
from targman.text.tokens import is_word, split_tokens

MAX_UNKNOWN_SHARE = 0.1
_BATCH_TOKENS = 2_048


class Learned(VerseMean):
    """Two unreadable lines look alike to an encoder, so their score would be high and empty."""

    @abstractmethod
    def unknown(self, words: list[str]) -> list[bool]:
        """For each word, whether the encoder turns any of it into its unknown token."""

    def statistics(self, texts: Texts) -> Floats:
        references = (line for version in texts.references for line in version)
        self._check(references, texts.profile, "references", "use chrf++ for this script")
        if self.reads_source:
            mend = "use comet-paper, which gives the reference in place of the source"
            if texts.sources is None:
                raise UserError(f"{self.label} needs the source text: give --source, or {mend}")
            self._check(texts.sources, get_profile("und"), "source", mend)
        return super().statistics(texts)

    def _check(self, lines: Iterable[str], profile: Profile, side: str, mend: str) -> None:
        tokens = Counter(token for line in lines for token in split_tokens(line, profile))
        words = list(filter(is_word, tokens))
        flags = self.unknown(words) if words else []
        lost = [word for word, unknown in zip(words, flags, strict=True) if unknown]
        share = sum(tokens[word] for word in lost) / max(1, sum(tokens[word] for word in words))
        if share > MAX_UNKNOWN_SHARE:
            raise UserError(
                f"{self.label} cannot read the {side}: its encoder turns {share:.0%} of the words, "
                f"such as {lost[0][:40]}, into unknown tokens; {mend}"
            )


def find_checkpoint(model: str, files: Sequence[str]) -> Path:
    """The folder `model`, or else the download of these files from that name on the hub."""
    if (folder := Path(model).expanduser()).is_dir():
        return folder
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError

    try:
        return Path(snapshot_download(model, allow_patterns=list(files)))
    except (OSError, ValueError, HfHubHTTPError) as error:
        raise UserError(cannot_fetch(model, type(error).__name__)) from None


def cannot_fetch(model: str, reason: str) -> str:
    """The message for a checkpoint that is out of reach."""
    return (
        f"{model} is not a folder and cannot be fetched from the Hugging Face hub ({reason}): "
        "download it elsewhere and give --metric NAME=FOLDER"
    )


def model_name(model: str) -> str:
    """A checkpoint as a signature names it: without the user's own folders."""
    folder = Path(model).expanduser()
    return folder.resolve().name if folder.is_dir() else model


def length_batches(sequences: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """The indices of the sequences, in groups that need little padding."""
    order = sorted(range(len(sequences)), key=lambda index: -len(sequences[index]))
    start = 0
    while start < len(order):
        size = max(1, _BATCH_TOKENS // len(sequences[order[start]]))
        yield order[start : start + size]
        start += size
