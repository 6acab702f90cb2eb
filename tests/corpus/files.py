"""Corpus files for tests."""

from glottoscope.core import read_corpus


def table(tmp_path, content, **options):
    path = tmp_path / "corpus.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_corpus(path, **options)


def folder(path, files):
    path.mkdir(exist_ok=True, parents=True)
    for name, content in files.items():
        (path / name).write_bytes(content.encode())
    return path
