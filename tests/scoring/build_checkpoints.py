"""Run by the interpreter that has unbabel-comet: saves tiny checkpoints and the package's scores.

Usage: build_checkpoints.py FOLDER, where FOLDER holds samples.json and text.txt.
"""

import json
import shutil
import sys
from pathlib import Path

import comet
import pytorch_lightning
import sentencepiece
import torch
import transformers
import yaml
from comet.models import ReferencelessRegression, RegressionMetric, UnifiedMetric

KIWI = {"input_segments": ["mt", "src"], "word_layer": 2}
PUBLISHED = {"layer_norm": False, "layer_transformation": "sparsemax"}
# name: class, encoder, settings, and what hparams.yaml says otherwise
MODELS = {
    "kiwi": (UnifiedMetric, "json", KIWI | PUBLISHED, {"layer_transformation": "sparsemax_patch"}),
    "regression": (RegressionMetric, "json", PUBLISHED, {}),
    "kiwi-variant": (UnifiedMetric, "pieces", KIWI | {"word_level_training": True}, {}),
    # The package obeys the checkpoint, whatever the file says.
    "regression-variant": (RegressionMetric, "pieces", {"hidden_sizes": [16, 12, 8]}, PUBLISHED),
    "referenceless": (ReferencelessRegression, "json", {}, {}),
}


def save_encoders(root):
    """The same encoder twice: with only a SentencePiece model, and with tokenizer.json."""
    (root / "pieces").mkdir()
    sentencepiece.SentencePieceTrainer.train(
        input=str(root / "text.txt"),
        model_prefix=str(root / "pieces/sentencepiece.bpe"),
        vocab_size=500,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
    )
    transformers.XLMRobertaConfig(
        vocab_size=502,
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=48,
        max_position_embeddings=514,
        type_vocab_size=1,
        layer_norm_eps=1e-5,
        initializer_range=0.2,  # large enough for every token to move the score
    ).save_pretrained(root / "pieces")
    shutil.copytree(root / "pieces", root / "json")
    tokenizer = transformers.XLMRobertaTokenizerFast.from_pretrained(root / "pieces")
    tokenizer.save_pretrained(root / "json")


def save_model(root, name):
    kind, encoder, settings, listed = MODELS[name]
    torch.manual_seed(0)
    settings = {"hidden_sizes": [16, 8], "pretrained_model": str(root / encoder)} | settings
    model = kind(load_pretrained_weights=False, **settings)
    with torch.no_grad():
        mix = model.layerwise_attention
        # Sparsemax gives the second layer no weight at all.
        for parameter, value in zip(mix.scalar_parameters, [0.3, -0.9, 0.7, 0.5], strict=True):
            parameter.fill_(value)
        mix.gamma.fill_(1.3)
        for parameter in model.estimator.parameters():
            parameter.mul_(2)
        for key, parameter in model.encoder.named_parameters():
            if "LayerNorm" in key or "bias" in key:
                parameter.add_(0.2 * torch.randn_like(parameter))
    hparams = dict(model.hparams)
    checkpoint = root / name / "checkpoints/model.ckpt"
    checkpoint.parent.mkdir(parents=True)
    # Checkpoints from before transformers 4.31, as the published ones are, hold this buffer too.
    state = model.state_dict() | {"encoder.model.embeddings.position_ids": torch.arange(514)[None]}
    version = {"pytorch-lightning_version": pytorch_lightning.__version__}
    torch.save({"state_dict": state, "hyper_parameters": hparams} | version, checkpoint)
    (root / name / "hparams.yaml").write_text(yaml.safe_dump(hparams | listed))
    return checkpoint


def main(root):
    save_encoders(root)
    samples = json.loads((root / "samples.json").read_text())
    workers = int(torch.backends.mps.is_available())
    scores = {}
    for name in MODELS:
        model = comet.load_from_checkpoint(save_model(root, name))
        scores[name] = model.predict(samples, gpus=0, num_workers=workers).scores
    (root / "scores.json").write_text(json.dumps(scores))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
