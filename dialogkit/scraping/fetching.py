"""Polite HTTP: robots.txt, a pause between requests, retries, and caps on size and time."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from pathlib import Path
from typing import Self

import httpx2
import tenacity
from chardet.registry import lookup_encoding
from protego import Protego

from dialogkit.progress import Progress, silent
from dialogkit.scraping.recipes import DEFAULT_DELAY
from dialogkit.scraping.sources import Document

AGENT = "dialogkit"
ATTEMPTS = 4
BACK_OFF_SECONDS = 1.0
SILENCE_SECONDS = 20.0
PAGE_SECONDS = 120.0
ARCHIVE_SECONDS = 3600.0
MAX_WAIT_SECONDS = 300.0
MAX_REDIRECTS = 10
MAX_ARCHIVE_BYTES = 1_000_000_000
MAX_ROBOTS_BYTES = 1_000_000


class FetchError(Exception):
    """Why an address gave no page. The caller adds the address."""


class _PassingError(FetchError):
    """A failure that may not happen again."""


class _RefusedError(FetchError):
    """An answer in the 400s."""


class Fetcher:
    def __init__(self) -> None:
        agent = f"{AGENT}/{version('dialogkit')} (collects scripts for a dialog corpus)"
        self._client = httpx2.Client(headers={"User-Agent": agent}, timeout=SILENCE_SECONDS)
        self.delay = DEFAULT_DELAY  # the least time between two requests to one host
        self._robots: dict[str, Protego | FetchError] = {}
        self._crawl_delays: dict[str, float] = {}
        self._last_request: dict[str, float] = {}
        self._retry_at: dict[str, float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def page(self, url: str, max_bytes: int, *, obey_robots: bool = True) -> Document:
        def attempt() -> Document:
            with self._open(url, obey_robots=obey_robots) as response:
                data = b"".join(_capped(response, max_bytes, PAGE_SECONDS))
                charset = lookup_encoding(response.charset_encoding or "")  # None for an unknown name
                return Document(url, data, charset=charset, base=str(response.url))

        return _retrying()(attempt)

    def save(self, url: str, path: Path, progress: Progress) -> None:
        for attempt in _retrying():
            with attempt, self._open(url, obey_robots=False) as response, path.open("wb") as file:
                length = response.headers.get("Content-Length", "")
                for block in _capped(response, MAX_ARCHIVE_BYTES, ARCHIVE_SECONDS):
                    file.write(block)
                    progress("Downloading", file.tell(), int(length) if length.isdecimal() else None)

    @contextmanager
    def _open(self, address: str, *, obey_robots: bool) -> Iterator[httpx2.Response]:
        try:
            url = httpx2.URL(address)
            for _ in range(MAX_REDIRECTS + 1):
                if url.scheme not in ("http", "https") or not url.host:
                    raise FetchError(f"it leads to {url}, which is not an http(s) address")
                if obey_robots and not self._rules(url).can_fetch(str(url), AGENT):
                    raise FetchError("the site's robots.txt forbids it")
                self._wait_for(url.host)
                with self._client.stream("GET", url) as response:
                    if not response.has_redirect_location:
                        self._check(response)
                        yield response
                        return
                    url = url.join(response.headers["Location"])
        except (httpx2.InvalidURL, UnicodeError) as error:
            raise FetchError(f"it is not a valid address ({error})") from error
        except httpx2.HTTPError as error:
            raise _PassingError(f"the connection failed ({str(error) or type(error).__name__})") from error
        raise FetchError(f"it redirects more than {MAX_REDIRECTS} times")

    def _rules(self, url: httpx2.URL) -> Protego:
        """By RFC 9309, a missing robots.txt allows all, and one that cannot be reached allows nothing."""
        address = str(url.join("/robots.txt"))
        if address not in self._robots:
            try:
                content = self.page(address, MAX_ROBOTS_BYTES, obey_robots=False).data
                self._robots[address] = Protego.parse(content.decode("utf-8-sig", "replace"))
            except _RefusedError:
                self._robots[address] = Protego.parse("")
            except FetchError as error:
                self._robots[address] = error
        rules = self._robots[address]
        if isinstance(rules, FetchError):
            raise FetchError(f"the site's robots.txt could not be read, since {rules}")
        self._crawl_delays[url.host] = rules.crawl_delay(AGENT) or 0
        return rules

    def _wait_for(self, host: str) -> None:
        now = time.monotonic()
        pause = max(self.delay, self._crawl_delays.get(host, 0))
        asked = self._retry_at.get(host, now) - now
        wait = max(self._last_request.get(host, now - pause) + pause - now, asked, 0)
        if wait > max(MAX_WAIT_SECONDS, self.delay):
            raise FetchError(f"the site asks for a wait of {wait:.0f} seconds")
        time.sleep(wait)
        self._last_request[host] = time.monotonic()

    def _check(self, response: httpx2.Response) -> None:
        if response.is_success:
            return
        cause = f"the site answered {response.status_code} {response.reason_phrase}".rstrip()
        if response.is_server_error or response.status_code in (408, 429):
            self._retry_at[response.url.host] = time.monotonic() + _retry_after(response)
            raise _PassingError(cause)
        raise _RefusedError(cause)


def download(url: str, sha256: str, path: Path, progress: Progress = silent) -> None:
    """Fetch one published archive. Being no crawl, it reads no robots.txt."""
    with Fetcher() as fetcher:
        fetcher.save(url, path, progress)
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
            raise FetchError(f"it does not have the SHA-256 {sha256}")


def _retrying() -> tenacity.Retrying:
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_PassingError),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(BACK_OFF_SECONDS),
        reraise=True,
    )


def _capped(response: httpx2.Response, max_bytes: int, seconds: float) -> Iterator[bytes]:
    deadline = time.monotonic() + seconds
    size = 0
    for block in response.iter_bytes():
        size += len(block)
        if size > max_bytes:
            raise FetchError(f"it is larger than {max_bytes // 1_000_000} MB")
        if time.monotonic() > deadline:
            raise FetchError(f"it took longer than {seconds:.0f} seconds")
        yield block


def _retry_after(response: httpx2.Response) -> float:
    value = response.headers.get("Retry-After", "").strip()
    try:
        return float(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError, OverflowError:
        return 0
