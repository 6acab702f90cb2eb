"""Trees as a pyvis network to drag and zoom."""

from collections.abc import Mapping
from pathlib import Path

from jinja2 import FileSystemLoader
from pyvis.network import Network

from ..structure.sentence_trees import SentenceTrees


def network_page(sentences: Mapping[str, SentenceTrees], layer: int) -> str:
    """An HTML page that needs no network. Node "s:t" is token t of sentence s.

    Whoever embeds it may post changes to its nodes and edges; see network.html.
    """
    network = Network(directed=True)
    # pyvis's own template links to a CDN, and can insert a node's title as HTML.
    network.templateEnv.loader = FileSystemLoader([Path(__file__).parent, network.template_dir])
    network.path = "network.html"
    for number, (name, trees) in enumerate(sentences.items()):
        network.add_node(f"{number}:name", label=name, shape="text")
        for token, (label, head) in enumerate(zip(trees.tokens, trees.at(layer), strict=True)):
            network.add_node(f"{number}:{token}", label=label.strip() or "␣", shape="box")
            if token:
                network.add_edge(f"{number}:{head}", f"{number}:{token}", id=f"{number}:{token}")
    return network.generate_html()
