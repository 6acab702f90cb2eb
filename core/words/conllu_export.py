"""A sentence's trees as CoNLL-U."""

import re

from ..structure.sentence_trees import SentenceTrees


def conllu_text(trees: SentenceTrees, name: str, language: str) -> str:
    """One block for each layer, with `name` and the layer as its `sent_id`.

    Every relation is `dep`, as the trees have no labels. `TokenRange` has the character offsets.
    """
    blocks = []
    for layer, heads in zip(trees.layers, trees.heads.tolist(), strict=True):
        comments = {"sent_id": f"{name}-layer-{layer}", "lang": language, "layer": layer}
        comments |= {"text": trees.text, "signature": trees.signature}
        lines = [
            f"# {key} = {_spaced(str(value))}" for key, value in comments.items() if value != ""
        ]
        for node, (form, head) in enumerate(zip(trees.tokens, heads, strict=True)):
            edge = (head + 1, "dep") if node else (0, "root")
            offsets = "TokenRange={}:{}".format(*trees.spans[node]) if trees.spans else "_"
            fields = [node + 1, " ".join(form.split()) or "_", *"____", *edge, "_", offsets]
            lines.append("\t".join(map(str, fields)))
        blocks.append("\n".join(lines) + "\n\n")
    return "".join(blocks)


def _spaced(text: str) -> str:
    """On one line, with every character still at its offset."""
    return re.sub(r"[\t-\r\x1c-\x1e\x85\u2028\u2029]", " ", text)
