"""Web servers, and the temporary folder from which they serve."""
import os
import socket
import ssl
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .contenders import NGINX, RINGLET_HTTP_SERVERS, Contender
from .processes import BenchError

_NGINX_TEMPLATE = Path(__file__).parents[1] / "peers/nginx/nginx.conf.in"


@dataclass(frozen=True)
class Page:
    name: str
    size: int

    @property
    def path(self) -> str:
        return f"/files/{self.name}"


SMALL_PAGE = Page("small", 4 << 10)
LARGE_PAGE = Page("large", 10 << 20)


def request_for(path: str) -> bytes:
    return f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


@dataclass(frozen=True, kw_only=True)
class _WebServer(Contender):
    site: Path
    secure: bool

    def command(self, build: Path, **values: int | str) -> list[str]:
        return [*super().command(build, **values), *self._site_flags(str(values["port"]))]

    def answers(self, connection: socket.socket) -> bool:
        if self.secure:
            trusting = ssl.create_default_context(cafile=self.site / "certificate.pem")
            connection = trusting.wrap_socket(connection, server_hostname="localhost")
        with connection:
            connection.sendall(request_for("/"))
            return connection.recv(4096).startswith(b"HTTP/1.1 200")

    def _site_flags(self, port: str) -> list[str]:
        if self.program == NGINX.program:
            return ["-p", str(self.site), "-c", str(self._write_nginx_config(port))]
        if self.program != RINGLET_HTTP_SERVERS[0].program:
            return []
        paths = {"--root": "files"}
        if self.secure:
            paths |= {"--cert": "certificate.pem", "--key": "key.pem"}
        return [word for flag, name in paths.items() for word in (flag, str(self.site / name))]

    def _write_nginx_config(self, port: str) -> Path:
        config = self.site / f"nginx-{port}.conf"
        config.write_text(_NGINX_TEMPLATE.read_text()
                          .replace("@port@", port)
                          .replace("@ssl@", "ssl" if self.secure else "")
                          .replace("@sendfile@", "on" if self.name == NGINX.name else "off"))
        return config


@contextmanager
def temporary_site() -> Iterator[Path]:
    """A folder with the pages and a certificate."""
    with tempfile.TemporaryDirectory(prefix="ringlet-bench-") as folder:
        site = Path(folder)
        (site / "files").mkdir()
        for page in (SMALL_PAGE, LARGE_PAGE):
            path = site / "files" / page.name
            path.write_bytes(os.urandom(page.size))
            os.utime(path, (1e9, 1e9))  # A file that has only just changed gets other headers.
        _make_certificate(site)
        yield site


@contextmanager
def on_a_site(servers: Iterable[Contender], secure: bool = False) -> Iterator[list[Contender]]:
    """The same servers, set up to serve the same pages with the same certificate."""
    with temporary_site() as site:
        yield [_WebServer(server.name, server.program, server.arguments, site=site, secure=secure)
               for server in servers]


def _make_certificate(site: Path) -> None:
    """With an RSA key, the signature would hide all else that a handshake costs."""
    command = ("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
               "-subj /CN=localhost -addext subjectAltName=DNS:localhost "
               "-out certificate.pem -keyout key.pem")
    try:
        subprocess.run(command.split(), cwd=site, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchError(f"openssl could not make a certificate: {error}") from None
