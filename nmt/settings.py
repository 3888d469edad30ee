"""Settings of the neural engines, ours and fairseq alike."""

import dataclasses
from dataclasses import dataclass
from typing import Literal

from targman.settings import bounded


@dataclass(frozen=True)
class Shape:
    """`[settings.shape]`: the Transformer that is trained from scratch."""

    encoder_layers: int = bounded(3, 1, 48)
    decoder_layers: int = bounded(3, 1, 48)
    width: int = bounded(256, 8, 4096)
    feed_forward: int = bounded(1024, 8, 16_384)
    heads: int = bounded(4, 1, 64)


@dataclass(frozen=True)
class Language:
    """`[settings.source]` or `[settings.target]`: one side, as a pre-trained model knows it."""

    language: str = ""  # targman's code, such as syr; it supplies whatever is left empty below
    # The checkpoint's code, such as syr_Syrc. "own" is its tokenizer's; "none" leaves it out.
    code: str = ""
    donor: str = ""  # the known language whose row a new code starts from, such as arb_Arab
    new_pieces: int = bounded(2000, 0, 100_000)  # subwords to learn if the script is unknown


@dataclass(frozen=True)
class Settings:
    """The `[settings]` table of a neural recipe."""

    # The model. An empty `base` trains `shape` from scratch.
    base: str = ""  # a hub name, a folder or, for fairseq, a checkpoint file
    shape: Shape = dataclasses.field(default_factory=Shape)
    source: Language = dataclasses.field(default_factory=Language)
    target: Language = dataclasses.field(default_factory=Language)
    prefix: str = ""  # put before every source, such as ">>fra<< "
    extend: bool = True  # add the language codes, letters and subwords that `base` lacks
    restrict_output: bool = False  # write only the pieces of the training targets: much faster
    version_tags: bool = True  # tell the model which version of the target to write
    max_length: int = bounded(256, 4, 4096)  # tokens a side; longer training pairs are left out

    # The budget. Without updates, `base` is used as it is.
    updates: int = bounded(6000, 0)
    epochs: int | None = bounded(None, 1)  # a second ceiling, which spares small corpora
    minutes: float | None = bounded(None, 0)  # stop here; the result then depends on the machine
    batch_tokens: int = bounded(4096, 1)  # target tokens in an update, over all processes
    pass_tokens: int | None = bounded(None, 1)  # in one forward pass; lower it to save memory

    # Learning.
    optimizer: Literal["adamw", "muon"] = "adamw"
    learning_rate: float = bounded(1e-3, 0, 1)
    schedule: Literal["linear", "cosine", "inverse_sqrt"] = "linear"
    warmup: float = bounded(0.05, 0, 1)  # share of the updates
    weight_decay: float = bounded(0.01, 0, 10)
    clip_norm: float = bounded(1.0, 0)  # 0 leaves gradients as they are
    label_smoothing: float = bounded(0.1, 0, 0.9)
    dropout: float | None = bounded(None, 0, 0.9)  # unset: the checkpoint's own, or 0.1
    word_dropout: float = bounded(0.0, 0, 0.9)  # from scratch: input tokens blanked
    lora_rank: int = bounded(0, 0, 1024)  # 0 trains every weight
    gradient_checkpointing: bool = False
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    processes: int | None = bounded(None, 1, 64)  # unset: one for each GPU, or up to 4 on a CPU

    # Choosing the weights, by chrF on the tuning set.
    validations: int = bounded(10, 1, 1000)  # evenly spread over the budget
    validation_lines: int = bounded(500, 1)
    patience: int = bounded(5, 0)  # validations without a gain before stopping; 0 never stops
    average: int = bounded(3, 1, 20)  # the mean of this many best checkpoints, if it is better

    # Translating.
    beam: int = bounded(5, 1, 100)
    length_penalty: float | None = bounded(None, 0, 10)  # unset: chosen on the tuning set
    repetition_penalty: float = bounded(1.0, 1, 10)
    quantization: Literal["int8", "float16", "float32"] = "int8"  # of the stored weights
