"""GET requests whose secrets go to one origin, and into no message."""

import ipaddress
import re
from base64 import b64encode
from collections.abc import Callable
from http.client import HTTPException, HTTPMessage
from typing import IO
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote, urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from ..._errors import OptionError, TrajledgerError

# The server builds the whole index before it sends the first byte.
TIMEOUT_SECONDS = 120.0

_TOKEN = re.compile(r"[\x21-\x7e]+")
_URL_SIGNS = "%/:@!$&'()*+,;=?"


class Dropped(TrajledgerError):
    """The answer began, and did not end."""


class _Elsewhere(Exception):
    pass


class Client:
    def __init__(self, url: str, token: str | None) -> None:
        origin = _origin(url)
        if origin is None:
            raise OptionError(
                "That URL has no valid host and port. Pass http://host/api/sessions/<id>/trajectory."
            )
        parts = urlsplit(url)
        self.origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        self._query = f"?{quote(parts.query, _URL_SIGNS)}" if parts.query else ""
        self._authorization = None
        if token is not None:
            if not isinstance(token, str) or not _TOKEN.fullmatch(token.strip()):
                raise OptionError('token must be the token alone, as ASCII text without spaces or "Bearer".')
            self._authorization = f"Bearer {token.strip()}"
        elif parts.username is not None:
            pair = unquote(f"{parts.username}:{parts.password or ''}")
            self._authorization = f"Basic {b64encode(pair.encode()).decode()}"
        # A proxy cannot reach this machine's loopback, and has no business with its token.
        proxies = ProxyHandler({} if _is_loopback(origin[1]) else None)
        self._opener = build_opener(proxies, _SameOrigin())

    def get(self, path: str, write: Callable[[bytes], object] | None) -> None:
        """Without `write`, only the status is read."""
        request = Request(self.origin + quote(path, _URL_SIGNS) + self._query)
        if self._authorization:
            request.add_unredirected_header("Authorization", self._authorization)
        began = False
        try:
            with self._opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                began = True
                while write and (data := response.read1(2**20)):
                    write(data)
                if write and response.length:
                    raise ConnectionResetError
            return
        except (OSError, HTTPException, ValueError, _Elsewhere) as error:
            cause = self._explained(error, began)
        # Raised out here, so that no chain holds the original, which knows the URL and the headers.
        raise (Dropped if began else TrajledgerError)(f"{self.origin}{path} {cause}")

    def _explained(self, error: Exception, began: bool) -> str:
        """Nothing that the server wrote is quoted: it may echo the token."""
        if isinstance(error, HTTPError):
            error.close()
            return self._refusal(error.code)
        if isinstance(error, _Elsewhere):
            return (
                "redirects to another host, port or scheme, where the token is not sent. Pass the final URL."
            )
        reason = error.reason if isinstance(error, URLError) else error
        if isinstance(reason, TimeoutError):
            return f"timed out after {TIMEOUT_SECONDS:g} s of silence. Try again, or open the data folder."
        said = (reason.strerror if isinstance(reason, OSError) else None) or type(reason).__name__
        if began:
            return f"was dropped before the download ended ({said}). Try again, or open the data folder."
        return f"cannot be reached ({said}). Check the address, and that the server is running."

    def _refusal(self, status: int) -> str:
        if status in (401, 403):
            fault = "refused the token" if self._authorization else "needs a token"
            return f"{fault} (HTTP {status}). Pass token= with the server's SCIENCE_AGENT_AUTH_TOKEN."
        if status == 404:
            return "was not found (HTTP 404): the server has no such session. Check the id in the URL."
        return f"answered HTTP {status}. Look at the server's log, or open its data folder."


class _SameOrigin(HTTPRedirectHandler):
    def redirect_request(
        self, req: Request, fp: IO[bytes], code: int, msg: str, headers: HTTPMessage, newurl: str
    ) -> Request:
        if _origin(newurl) != _origin(req.full_url):
            fp.close()
            raise _Elsewhere
        request = Request(newurl)
        if authorization := req.get_header("Authorization"):
            request.add_unredirected_header("Authorization", authorization)
        return request


def _origin(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return None
    return (parts.scheme, parts.hostname, port) if parts.hostname else None


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
