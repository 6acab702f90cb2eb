"""Corpus files for tests."""

import csv
import json
import xml.etree.ElementTree as ET

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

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


def save(path, rows, encoding="utf-8", newline="\n"):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    elif path.suffix == ".tmx":
        body = ET.SubElement(root := ET.Element("tmx"), "body")
        for row in rows[1:]:
            unit = ET.SubElement(body, "tu")
            for label, text in zip(rows[0], row, strict=True):
                ET.SubElement(ET.SubElement(unit, "tuv", {"xml:lang": label}), "seg").text = text
        ET.ElementTree(root).write(path, "utf-8")
    elif path.suffix == ".parquet":
        columns = [pa.array(column[1:]) for column in zip(*rows, strict=True)]
        pq.write_table(pa.table(columns, names=rows[0]), path)
    else:
        with path.open("w", encoding=encoding, newline=newline) as file:
            if path.suffix == ".jsonl":
                for row in rows[1:]:
                    record = dict(zip(rows[0], row, strict=False))
                    print(json.dumps(record, ensure_ascii=False) if row else "", file=file)
            else:
                mark = ";" if "semi" in path.name else "\t" if path.suffix == ".tsv" else ","
                csv.writer(file, delimiter=mark, lineterminator="\n").writerows(rows)
    return path


def conllu(text, key=None):
    """A sentence whose words all hang from the first."""
    lines = [f"# sent_id = {key}"] * bool(key) + [f"# text = {text}"]
    for n, word in enumerate(text.split(), 1):
        lines.append(
            f"{n}\t{word}\t_\tX\t_\t_\t{min(n - 1, 1)}\t{'dep' if n > 1 else 'root'}\t_\t_"
        )
    return "\n".join(lines) + "\n\n"
