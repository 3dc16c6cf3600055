"""A stand-in for a recruitment platform, on loopback."""

import threading
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = f'<a href="{escape(self.server.study_link)}">Open the study</a>'
        if self.path not in ("/", "/favicon.ico"):
            self.server.returns.append((self.path, self.headers["Referer"]))
            body = "<h1>Credited</h1>"
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def run_platform():
    """Its front page links to `study_link`. `returns` lists the path and referrer of the rest."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.study_link = f"http://127.0.0.1:{server.server_port}", ""
        server.returns = []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
