"""The compact Transformer that is trained from scratch, written to be quick on a CPU.

It is pre-norm, has rotary positions and no biases, and its target embedding is also its output
layer. Activations are matrices with a row for each token, in the autocast precision.
"""

import math
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from targman.nmt.batches import PAD
from targman.nmt.codec import Codec
from targman.nmt.network import Network
from targman.nmt.settings import Settings, Shape

_DEFAULT_DROPOUT = 0.1
_MASK_POOL = 1 << 21
_ROTARY_BASE = 1000
_ROW_MULTIPLE = 64


@cache
def _mask_pool(rate: float, dtype: torch.dtype) -> Tensor:
    kept = torch.rand(_MASK_POOL, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(dtype)


def _dropout(x: Tensor, rate: float) -> Tensor:
    """Dropout. A CPU takes its mask from a random place in a pool, as drawing one is slow."""
    if not rate or not x.is_cpu or x.numel() > _MASK_POOL // 2:
        return functional.dropout(x, rate)
    start = int(torch.randint(_MASK_POOL - x.numel(), ()))
    return x * _mask_pool(rate, x.dtype)[start : start + x.numel()].view_as(x)


@cache
def _rotations(length: int, size: int, device: torch.device) -> Tensor:
    """Unit complex numbers [length, 1, 1, size / 2] that turn each pair of a head's values."""
    angles = torch.outer(torch.arange(length), _ROTARY_BASE ** (-torch.arange(0, size, 2) / size))
    return torch.polar(torch.ones_like(angles), angles)[:, None, None].to(device)


class _Norm(nn.LayerNorm):
    """Layer normalisation that keeps its input's precision, which autocast on a GPU would not."""

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            if x.is_cpu:
                return super().forward(x)
            return functional.layer_norm(x, x.shape[-1:], self.weight.to(x), self.bias.to(x))


def _linear(inputs: int, outputs: int, gain: float = 1) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.normal_(layer.weight, std=gain / math.sqrt(inputs))
    return layer


class _Context(NamedTuple):
    """What a block sees besides its input."""

    grid: torch.Size  # the lines and length that the input's rows stand for
    source_mask: Tensor  # [lines, 1, 1, source length], false at padding
    dropout: float
    memory: Tensor | None = None  # the encoder's rows, in the decoder


def _rows(grid: Tensor) -> Tensor:
    """[lines, length, ...] as [rows, ...], on a CPU with rows added to reach a round number.

    oneDNN compiles and keeps a kernel for each matrix shape, at 1 ms and 400 kB each.
    """
    rows = grid.flatten(0, 1)
    extra = -len(rows) % _ROW_MULTIPLE if rows.is_cpu else 0
    return functional.pad(rows, (0, 0) * (rows.dim() - 1) + (0, extra)) if extra else rows


def _grid(rows: Tensor, lines: int, length: int, *inner: int) -> Tensor:
    """Rows as [lines, length, *inner], in the precision in which attention is quickest."""
    if rows.is_cpu:
        rows = rows[: lines * length].float()
    return rows.view(lines, length, *inner)


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, like: Tensor) -> Tensor:
    """Rows from three of [lines, length, heads, head size]. Without a mask it is causal."""
    query, key, value = query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2)
    with torch.autocast(query.device.type, enabled=False):
        mixed = functional.scaled_dot_product_attention(
            query, key, value, mask, is_causal=mask is None
        )
    return _rows(mixed.transpose(1, 2).flatten(2).to(like.dtype))


class _SelfAttention(nn.Module):
    def __init__(self, shape: Shape, gain: float) -> None:
        super().__init__()
        self.heads = shape.heads
        self.norm = _Norm(shape.width)
        self.inputs = _linear(shape.width, 3 * shape.width, 0.5)
        self.output = _linear(shape.width, shape.width, gain)

    def forward(self, x: Tensor, context: _Context) -> Tensor:
        projected = _grid(self.inputs(self.norm(x)), *context.grid, 3, self.heads, -1)
        pair, value = torch.split(projected, [2, 1], dim=2)
        turned = torch.view_as_complex(torch.unflatten(pair.float(), -1, (-1, 2)))
        turned = turned * _rotations(context.grid[1], pair.shape[-1], x.device)
        query, key = torch.view_as_real(turned).flatten(-2).to(value.dtype).unbind(2)
        mask = context.source_mask if context.memory is None else None
        result: Tensor = self.output(_attend(query, key, value.squeeze(2), mask, x))
        return result


class _CrossAttention(nn.Module):
    def __init__(self, shape: Shape, gain: float) -> None:
        super().__init__()
        self.heads = shape.heads
        self.norm = _Norm(shape.width)
        self.query = _linear(shape.width, shape.width, 0.5)
        self.memory = _linear(shape.width, 2 * shape.width, 0.5)
        self.output = _linear(shape.width, shape.width, gain)

    def forward(self, x: Tensor, context: _Context) -> Tensor:
        lines, _, _, length = context.source_mask.shape
        query = _grid(self.query(self.norm(x)), *context.grid, self.heads, -1)
        key, value = _grid(self.memory(context.memory), lines, length, 2, self.heads, -1).unbind(2)
        result: Tensor = self.output(_attend(query, key, value, context.source_mask, x))
        return result


class _FeedForward(nn.Module):
    def __init__(self, shape: Shape, gain: float) -> None:
        super().__init__()
        self.norm = _Norm(shape.width)
        self.inputs = _linear(shape.width, shape.feed_forward)
        self.output = _linear(shape.feed_forward, shape.width, gain)

    def forward(self, x: Tensor, context: _Context) -> Tensor:
        result: Tensor = self.output(self.inputs(self.norm(x)).relu_())
        return result


class _Stack(nn.Module):
    """An encoder or a decoder: an embedding, then `blocks` repeated `layers` times."""

    def __init__(self, tokens: int, layers: int, blocks: list[type], settings: Settings) -> None:
        super().__init__()
        shape, gain = settings.shape, (layers * len(blocks)) ** -0.5
        self.embedding = nn.Embedding(tokens, shape.width)
        nn.init.normal_(self.embedding.weight, std=0.5 / math.sqrt(shape.width))
        self.blocks = nn.ModuleList(block(shape, gain) for _ in range(layers) for block in blocks)
        self.norm = _Norm(shape.width)
        self._recompute = settings.gradient_checkpointing

    def forward(self, ids: Tensor, context: _Context) -> Tensor:
        x = self.embedding(_rows(ids)) * math.sqrt(self.embedding.embedding_dim)
        if torch.is_autocast_enabled(ids.device.type):
            x = x.to(torch.get_autocast_dtype(ids.device.type))
        x = _dropout(x, context.dropout)
        for block in self.blocks:
            if self._recompute:
                change = checkpoint(block, x, context, use_reentrant=False)
            else:
                change = block(x, context)
            x = x + _dropout(change, context.dropout)
        result: Tensor = self.norm(x)
        return result


class Transformer(Network):
    """The network for the vocabularies in the folder `start`."""

    def __init__(self, start: Path, settings: Settings) -> None:
        super().__init__()
        codec, shape = Codec(start), settings.shape
        self._settings = settings
        self._unknown = codec.ids["source"][codec.layout.unknown]  # the same id on both sides
        encoder: list[type] = [_SelfAttention, _FeedForward]
        decoder: list[type] = [_SelfAttention, _CrossAttention, _FeedForward]
        self.encoder = _Stack(len(codec.ids["source"]), shape.encoder_layers, encoder, settings)
        self.decoder = _Stack(len(codec.ids["target"]), shape.decoder_layers, decoder, settings)

    def logits(self, source: Tensor, target: Tensor) -> Tensor:
        rate = _DEFAULT_DROPOUT if self._settings.dropout is None else self._settings.dropout
        rate *= self.training
        mask = (source != PAD)[:, None, None]
        memory = self.encoder(self._blanked(source), _Context(source.shape, mask, rate))
        hidden = self.decoder(self._blanked(target), _Context(target.shape, mask, rate, memory))
        return functional.linear(hidden, self.decoder.embedding.weight)

    def _blanked(self, ids: Tensor) -> Tensor:
        """Word dropout. It spares the first token, which is the start token or the tag."""
        blank = ids == PAD
        if self.training and self._settings.word_dropout:
            blank[:, 1:] |= (
                torch.rand(ids[:, 1:].shape, device=ids.device) < self._settings.word_dropout
            )
        return ids.masked_fill(blank, self._unknown)

    def specification(self) -> Any:
        from ctranslate2.specs import transformer_spec as specs

        shape = self._settings.shape
        rotary = {"rotary_dim": 0, "rotary_interleave": True, "rotary_base": _ROTARY_BASE}
        encoder = specs.TransformerEncoderSpec(shape.encoder_layers, shape.heads, **rotary)
        decoder = specs.TransformerDecoderSpec(
            shape.decoder_layers,
            shape.heads,
            # The last layer but one aligns best, unless it is the first.
            alignment_layer=shape.decoder_layers - (2 if shape.decoder_layers > 2 else 1),
            alignment_heads=shape.heads,
            **rotary,
        )
        encoder.embeddings[0].weight = _array(self.encoder.embedding.weight)
        decoder.embeddings.weight = _array(self.decoder.embedding.weight)
        decoder.projection.weight = decoder.embeddings.weight
        for spec, stack in (encoder, self.encoder), (decoder, self.decoder):
            _copy_norm(spec.layer_norm, stack.norm)
            parts = [
                getattr(layer, name)
                for layer in spec.layer
                for name in ("self_attention", "attention", "ffn")
                if hasattr(layer, name)
            ]
            for part, block in zip(parts, stack.blocks, strict=True):
                norm, *layers = block.children()
                _copy_norm(part.layer_norm, norm)
                linears = getattr(part, "linear", None) or [part.linear_0, part.linear_1]
                for linear, layer in zip(linears, layers, strict=True):
                    linear.weight = _array(layer.weight)
        return specs.TransformerSpec(encoder, decoder)


def _array(weight: Any) -> Any:
    return weight.detach().cpu().numpy().copy()


def _copy_norm(spec: Any, norm: Any) -> None:
    spec.gamma, spec.beta = _array(norm.weight), _array(norm.bias)
