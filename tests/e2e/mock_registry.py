"""A loopback package index for pip, uv and Poetry, and a registry for npm and pnpm.

It has the packages `one`, `two` and `three`, each in the versions 1.0.0 and 2.0.0, and each knows
its own `version`.
"""

import base64
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NAMES, VERSIONS = ("one", "two", "three"), ("1.0.0", "2.0.0")


def wheel(name, version):
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}/__init__.py": f"version = '{version}'\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD"))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return packed.getvalue()


def tarball(name, version):
    files = {
        "package.json": json.dumps({"name": name, "version": version}),
        "index.js": f"exports.version = '{version}'\n",
    }
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for path, text in files.items():
            (member := tarfile.TarInfo(f"package/{path}")).size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def pages(url):
    """Each path's type and content."""
    found = {}
    for name in NAMES:
        links, versions = [], {}
        for version in VERSIONS:
            path, content = f"/{name}-{version}-py3-none-any.whl", wheel(name, version)
            found[path] = ("application/zip", content)
            links.append(
                f'<a href="{path}#sha256={hashlib.sha256(content).hexdigest()}">{path[1:]}</a>'
            )
            path, content = f"/{name}/-/{name}-{version}.tgz", tarball(name, version)
            found[path] = ("application/octet-stream", content)
            digest = base64.b64encode(hashlib.sha512(content).digest()).decode()
            origin = {"tarball": url + path, "integrity": f"sha512-{digest}"}
            versions[version] = {"name": name, "version": version, "dist": origin}
        found[f"/simple/{name}/"] = ("text/html", "\n".join(links).encode())
        listed = {"name": name, "dist-tags": {"latest": VERSIONS[-1]}, "versions": versions}
        found[f"/{name}"] = ("application/json", json.dumps(listed).encode())
    return found


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        kind, content = self.server.pages.get(self.path, ("text/plain", b""))
        self.send_response(200 if content else 404)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Gives the address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        server.pages = pages(url)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield url
        server.shutdown()
