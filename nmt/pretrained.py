"""A Hugging Face encoder-decoder as a network to train, in full or through LoRA."""

import copy
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

from targman.errors import require
from targman.nmt.batches import PAD
from targman.nmt.checkpoints import CHECKPOINT, OLD_ROWS, load, save_model
from targman.nmt.codec import Codec
from targman.nmt.hardware import choose_hardware
from targman.nmt.network import Network
from targman.nmt.settings import Settings

_NEW_ROW_SPEED = 10  # a step of 0.001 moves a new row by a hundredth of the table's spread


class Pretrained(Network):
    """The checkpoint that `checkpoints.prepare` wrote into the folder `start`."""

    writable: Tensor  # the model's id of each token in the target vocabulary, ascending

    def __init__(self, start: Path, settings: Settings) -> None:
        super().__init__()
        self._start, codec = start, Codec(start)
        config = load(transformers.AutoConfig, start / CHECKPOINT)
        if settings.dropout is not None:
            name = "dropout_rate" if config.model_type == "t5" else "dropout"
            setattr(config, name, settings.dropout)
        # On short lines, a CPU is quicker with plain attention than with torch's fused kernel.
        attention = "eager" if choose_hardware(settings).device == "cpu" else None
        self.model = load(
            transformers.AutoModelForSeq2SeqLM,
            start / CHECKPOINT,
            config=config,
            dtype=torch.float32,
            attn_implementation=attention,
        )
        self._config = self.model.config
        self.skips_layers = any(
            getattr(config, f"{half}_layerdrop", 0) for half in ("encoder", "decoder")
        )
        ids = codec.ids["source"]
        self._padding = ids[codec.layout.padding]
        writable = [ids[token] for token in codec.ids["target"]]
        self.register_buffer("writable", torch.tensor(writable), persistent=False)
        self._restricted = len(writable) < len(ids)
        self._old_rows: int = getattr(config, OLD_ROWS)
        self._old_writable = sum(number < self._old_rows for number in writable)
        if config.model_type == "marian":  # its positions are sinusoids, which are never saved
            for half in self.model.get_encoder(), self.model.get_decoder():
                half.embed_positions.requires_grad_(False)
        if settings.gradient_checkpointing:
            self.model.gradient_checkpointing_enable({"use_reentrant": False})
        # New tokens learn changes to their rows, even when LoRA freezes the table. The unit follows
        # the table's own scale: T5's values are so large that plain steps would not move them.
        table = self.model.lm_head.weight.detach()
        self._row_unit = _NEW_ROW_SPEED * float(table[:: max(1, len(table) // 1000)].std())
        self.row_changes: nn.Parameter | None = None
        if len(table) > self._old_rows:
            self.row_changes = nn.Parameter(torch.zeros_like(table[self._old_rows :]))
        self._lora = settings.lora_rank > 0 and settings.updates > 0
        if self._lora:
            self._add_lora(settings.lora_rank)

    def _add_lora(self, rank: int) -> None:
        require("peft", "nmt", "LoRA")
        from peft import LoraConfig, get_peft_model

        options = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        self.model = get_peft_model(self.model, options)

    def logits(self, source: Tensor, target: Tensor) -> Tensor:
        encoder, decoder = self.model.get_encoder(), self.model.get_decoder()
        real = source != PAD
        with ExitStack() as hooks:
            if self.row_changes is not None:
                for table in {encoder.embed_tokens, decoder.embed_tokens}:
                    hooks.enter_context(table.register_forward_hook(self._change_new_rows))
            memory = encoder(input_ids=source.where(real, self._padding), attention_mask=real)
            hidden = decoder(
                input_ids=self.writable[target].where(target != PAD, self._padding),
                encoder_hidden_states=memory.last_hidden_state,
                encoder_attention_mask=real,
                use_cache=False,
            ).last_hidden_state
        if getattr(self._config, "scale_decoder_outputs", False):
            hidden = hidden * self._config.d_model**-0.5
        return self._project(hidden.flatten(0, 1))

    def _change_new_rows(self, table: nn.Module, inputs: tuple[Tensor], rows: Tensor) -> Tensor:
        assert self.row_changes is not None
        new = inputs[0] - self._old_rows
        changes = functional.embedding(new.clamp(min=0), self.row_changes) * (new >= 0)[..., None]
        return rows + changes * (self._row_unit * getattr(table, "embed_scale", 1))

    def _project(self, hidden: Tensor) -> Tensor:
        chosen = self.writable if self._restricted else slice(None)
        bias = getattr(self.model, "final_logits_bias", None)
        logits = functional.linear(
            hidden, self.model.lm_head.weight[chosen], None if bias is None else bias[0, chosen]
        )
        if self.row_changes is None:
            return logits
        changes = self.row_changes[self.writable[self._old_writable :] - self._old_rows]
        more = functional.linear(hidden, changes * self._row_unit)
        return logits + functional.pad(more, (self._old_writable, 0))

    @torch.no_grad()
    def _plain_model(self) -> Any:
        """A copy on the CPU, with the row changes and any LoRA merged into its weights."""
        copies: dict[int, Any] = {
            id(weight): nn.Parameter(weight.to("cpu", copy=True), requires_grad=False)
            for weight in self.model.parameters()
        }
        model = copy.deepcopy(self.model, copies).cpu()
        if self._lora:
            model = model.merge_and_unload()
        if self.row_changes is not None:
            layers = model.get_encoder().embed_tokens, model.get_decoder().embed_tokens
            for table in {layer.weight for layer in (*layers, model.lm_head)}:
                table[self._old_rows :] += self.row_changes.cpu() * self._row_unit
        return model

    def specification(self) -> Any:
        from ctranslate2.converters import transformers as loaders

        model = self._plain_model()
        kind = model.config.model_type
        # CTranslate2's Marian loader drops the last row as padding, which it is not after an
        # extension; its BART loader reads the same layers and keeps every row.
        loader = {"t5": loaders.T5Loader, "m2m_100": loaders.M2M100Loader}.get(kind)
        model.config.normalize_before = model.config.normalize_embedding = kind == "mbart"
        spec = (loader or loaders.BartLoader)().get_model_spec(model)
        spec.config.layer_norm_epsilon = getattr(model.config, "layer_norm_epsilon", None)
        if self._restricted:
            decoder, kept = spec.decoder, self.writable.cpu()
            decoder.embeddings.weight = decoder.embeddings.weight[kept]
            decoder.projection.weight = decoder.projection.weight[kept]
            if decoder.projection.has_bias():
                decoder.projection.bias = decoder.projection.bias[kept]
        return spec

    def save_checkpoint(self, folder: Path) -> None:
        weights = shutil.ignore_patterns("*.safetensors*")
        shutil.copytree(self._start / CHECKPOINT, folder / CHECKPOINT, ignore=weights)
        model = self._plain_model()
        if self._restricted:
            unused = set(range(model.config.vocab_size)) - set(self.writable.tolist())
            model.generation_config.suppress_tokens = sorted(unused)
        save_model(model, folder / CHECKPOINT)
