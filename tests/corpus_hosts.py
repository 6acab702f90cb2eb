"""A server on loopback that answers as the Hub and GitHub do, with files in their layouts."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from glottoscope.core.corpus.catalogues import FLORES_REVISION

FLORES = f"/datasets/openlanguagedata/flores_plus/resolve/{FLORES_REVISION}"


class Host(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        self.wfile.write(self.answer())

    def answer(self):
        server, path = self.server, urlsplit(self.path).path
        content = server.files.get(path)
        status, headers = 200, {"X-Repo-Commit": FLORES_REVISION}
        if path.startswith("/datasets") and self.headers["Authorization"] != "Bearer accepted":
            status, headers, content = 401, {"X-Error-Code": "GatedRepo"}, b""
        elif content is None:
            status, headers, content = 404, headers | {"X-Error-Code": "EntryNotFound"}, b""
        headers["ETag"] = hashlib.sha1(content).hexdigest()
        sent = content
        if self.command == "GET" and status == 200:
            server.downloads.append(path.rpartition("/")[2])
            sent = server.damage(content)
        headers["Content-Length"] = len(content if server.hangs_up else sent)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        return sent

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.files, server.downloads, server.damage, server.hangs_up = {}, [], bytes, False
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def flores_rows(code, texts):
    language, script, *detail = code.split("_")
    return [
        {
            "id": number,
            "iso_639_3": language,
            "iso_15924": script,
            "glottocode": detail[0] if detail else "stan1234",
            "variant": "",
            "text": text,
            "url": f"https://example.org/article-{number // 2}",
            "has_image": "no",
        }
        for number, text in enumerate(texts)
    ]


def json_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
