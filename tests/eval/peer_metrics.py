"""Run in COMET's environment: builds tiny checkpoints of the true architectures with the original
packages, and prints the scores that those packages give. The weights are random.
"""

import json
import sys
from pathlib import Path


def xlm_roberta(folder, text):
    from transformers import XLMRobertaConfig, XLMRobertaModel, XLMRobertaTokenizerFast

    tokenizer = XLMRobertaTokenizerFast(vocab_file=str(train_pieces(folder, text)))
    config = XLMRobertaConfig(vocab_size=len(tokenizer), max_position_embeddings=514, **SIZES)
    tokenizer.save_pretrained(folder)
    XLMRobertaModel(config).save_pretrained(folder)
    return str(folder)


def train_pieces(folder, text, **options):
    import sentencepiece

    folder.mkdir(parents=True)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text),
        model_prefix=folder / "spm",
        vocab_size=80,
        hard_vocab_limit=False,
        character_coverage=1,
        **options,
    )
    return folder / "spm.model"


def comet(folder, sources, given, wanted):
    import pytorch_lightning
    import torch
    import yaml
    from comet.models import RegressionMetric

    encoder = xlm_roberta(folder / "encoder", sources + given + wanted)
    model = RegressionMetric(pretrained_model=encoder, hidden_sizes=[24, 12])
    settings = dict(model.hparams)
    (folder / "checkpoints").mkdir()
    (folder / "hparams.yaml").write_text(yaml.dump(settings))
    checkpoint = {
        "state_dict": model.state_dict(),
        "hyper_parameters": settings,
        "pytorch-lightning_version": pytorch_lightning.__version__,
    }
    torch.save(checkpoint, folder / "checkpoints" / "model.ckpt")
    scores = {}
    for name, first in (("comet", sources), ("comet-paper", wanted)):
        rows = zip(first, given, wanted, strict=True)
        scores[name] = model.predict([{"src": s, "mt": m, "ref": r} for s, m, r in rows], gpus=0)[0]
    return scores


def bleurt(folder, given, wanted, embedding_size):
    """BLEURT-20 has narrow embeddings and SentencePiece; the older ones are plain BERT."""
    import torch
    from bleurt_pytorch import BleurtConfig, BleurtForSequenceClassification
    from bleurt_pytorch.bleurt.tokenization_bleurt_sp import BleurtSPTokenizer
    from transformers import BertTokenizerFast

    if embedding_size:
        marks = ["[CLS]", "[SEP]", "[MASK]", "[PAD]", "[UNK]"]
        tokenizer = BleurtSPTokenizer(str(train_pieces(folder, wanted, control_symbols=marks)))
    else:
        words = {word for line in wanted for word in line.lower().split()}
        folder.mkdir()
        (folder / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *words]))
        tokenizer = BertTokenizerFast(str(folder / "vocab.txt"))
    config = BleurtConfig(len(tokenizer), embedding_size, max_position_embeddings=48, **SIZES)
    model = BleurtForSequenceClassification(config).eval()
    model.save_pretrained(folder, safe_serialization=not embedding_size)
    tokenizer.save_pretrained(folder)
    inputs = tokenizer(wanted, given, padding=True, truncation=True, max_length=48)
    return model(**{key: torch.tensor(rows) for key, rows in inputs.items()}).logits[:, 0].tolist()


SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 48,
    "initializer_range": 0.3,
}


def main():
    import bert_score
    import torch

    torch.manual_seed(1)
    folder, model, sources, given, wanted = json.load(sys.stdin)
    folder = Path(folder)
    scores = comet(folder / "comet", sources, given, wanted) | {
        "bleurt-20": bleurt(folder / "bleurt-20", given, wanted, 8),
        "bleurt-bert": bleurt(folder / "bleurt-bert", given, wanted, None),
        "bertscore": bert_score.score(given, wanted, model_type=model, num_layers=9)[2].tolist(),
    }
    (folder / "scores.json").write_text(json.dumps(scores))


if __name__ == "__main__":
    main()
