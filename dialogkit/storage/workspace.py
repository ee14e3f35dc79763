"""Where artifacts live and how they are written.

An artifact is a folder with `manifest.json` and one subfolder of files, which the manifest names. A writer
fills a new subfolder and then replaces the manifest, so that one rename publishes the result.

A workspace may share its folders with the user's own files, so only what is known to be ours is deleted.
"""

import json
import logging
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

import xxhash

from dialogkit.errors import DialogkitError

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
CORRECTIONS = "corrections.jsonl"
PAGES = "pages"
LOCK = ".lock"
UNFINISHED = ".dialogkit-unfinished"  # it is deleted, so no file of the user's must have its name
_NAMES_ITS_DATA = re.compile(rb'"folder": *"(data-[0-9a-f]{12,})"')
_MANIFEST_BYTES_SEARCHED = 1 << 20

logger = logging.getLogger(__name__)

Location = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Kind:
    """An artifact's place in the workspace, and the command that makes it."""

    folder: str
    command: str


TURNS = Kind("turns", "dialogkit scrape FOLDER")
PAIRS = Kind("pairs", "dialogkit build-pairs")


@dataclass(frozen=True)
class Artifact:
    folder: Path
    fingerprint: str  # of its files: equal content has an equal fingerprint
    inputs: dict[str, str]  # the fingerprints of what it was made from
    settings: dict[str, Any]
    counts: dict[str, Any]


@dataclass
class Draft:
    """An artifact being written: put files in `folder` and fill in the rest."""

    folder: Path
    inputs: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    counts: dict[str, Any] = field(default_factory=dict)
    abandoned: bool = False  # set it to keep the previous result

    def open_unfinished(self) -> BinaryIO:
        """A file for long work that the next writer may take up. It lasts until a draft is published."""
        path = self.folder.with_name(UNFINISHED)
        if path.is_symlink():  # as in a copy made of links: what it leads to is not this workspace's
            path.unlink()
        path.touch()
        return path.open("r+b")


class Workspace(os.PathLike[str]):
    def __init__(self, location: Location = None) -> None:
        self.root = Path(
            location or os.environ.get("DIALOGKIT_WORKSPACE") or "dialogkit-workspace"
        ).expanduser()

    def __fspath__(self) -> str:
        return str(self.root)

    def has(self, kind: Kind) -> bool:
        return is_artifact(self.root / kind.folder)

    def names(self, parent: str) -> list[str]:
        """The finished artifacts inside a folder, such as the models in `models/fire`."""
        return sorted(folder.name for folder in (self.root / parent).glob("*") if is_artifact(folder))

    def fingerprints(self, *parents: str) -> dict[str, str]:
        """Those of all the artifacts in or under some folders."""
        manifests = (path for parent in parents for path in (self.root / parent).rglob(MANIFEST))
        homes = (path.parent for path in manifests if is_artifact(path.parent))
        folders = (home.relative_to(self.root).as_posix() for home in homes)
        return {
            folder: self.open(Kind(folder, "the step that made it"), verify=False).fingerprint
            for folder in folders
        }

    def open(self, kind: Kind, *, verify: bool = True) -> Artifact:
        """Read a manifest. Leave `verify` on wherever the files will be read too."""
        home = self.root / kind.folder
        if not self.has(kind):
            self._refuse_foreign(kind)
            raise DialogkitError(f"{self.root} has no {kind.folder} yet. Run: {kind.command}")
        remedy = f"Restore it from a copy, or delete {home / MANIFEST} and run: {kind.command}"
        while True:
            saved = (home / MANIFEST).read_bytes()
            try:
                manifest = json.loads(saved)
                if manifest["format"] > FORMAT_VERSION:
                    raise DialogkitError(
                        f"{home} has format {manifest['format']}, and this dialogkit reads up to "
                        f"{FORMAT_VERSION}. Upgrade dialogkit."
                    )
                artifact = Artifact(
                    home / Path(manifest["folder"]).name,
                    _fingerprint(manifest["files"]),
                    manifest["inputs"],
                    manifest["settings"],
                    manifest["counts"],
                )
                altered = _altered_file(artifact.folder, manifest["files"]) if verify else None
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise DialogkitError(f"{home / MANIFEST} is damaged. {remedy}") from error
            if altered is None:
                return artifact
            if (home / MANIFEST).read_bytes() == saved:  # else a writer published meanwhile: look again
                raise DialogkitError(f"{altered} is missing, truncated or altered. {remedy}")

    def open_if_whole(self, kind: Kind) -> Artifact | None:
        """For a writer that builds on the last result, and does without one that is missing or damaged."""
        try:
            return self.open(kind) if self.has(kind) else None
        except DialogkitError:
            logger.warning("%s is damaged, so nothing of it is used again.", self.root / kind.folder)
            return None

    def is_fresh(self, kind: Kind, inputs: Mapping[str, str]) -> bool:
        return self.has(kind) and self.open(kind, verify=False).inputs == inputs

    def open_fresh(self, kind: Kind, inputs: dict[str, str], fill: Callable[[Draft], None]) -> Artifact:
        """Open an artifact that follows from its inputs alone, first writing it if it is missing or stale."""
        if self.is_fresh(kind, inputs) and (artifact := self.open(kind)).inputs == inputs:
            return artifact
        with self.lock(kind, wait=True):
            if not self.is_fresh(kind, inputs):  # else another command wrote it while this one waited
                logger.info(
                    "Building %s, as %s.",
                    kind.folder,
                    "it is out of date" if self.has(kind) else "there is none yet",
                )
                with self.write(kind) as draft:
                    draft.inputs = inputs
                    fill(draft)
            return self.open(kind)

    @contextmanager
    def lock(self, kind: Kind, *, wait: bool = False) -> Iterator[None]:
        """Be the only writer of an artifact. The system frees the lock of a killed process."""
        from filelock import FileLock, Timeout  # slow to import, and readers never need it

        home = self.root / kind.folder
        self._refuse_foreign(kind)
        home.mkdir(parents=True, exist_ok=True)
        lock = FileLock(home / LOCK, is_singleton=True)
        try:
            lock.acquire(timeout=-1 if wait else 0)
        except Timeout as error:
            raise DialogkitError(f"Another command is writing {home}. Try again when it ends.") from error
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def write(self, kind: Kind, *, wait: bool = False) -> Iterator[Draft]:
        """Publish the draft if the block ends well, and else leave the previous result whole."""
        home = self.root / kind.folder
        with self.lock(kind, wait=wait):
            if self.has(kind):
                self.open(kind, verify=False)  # never overwrite a newer format
            previous = _published_data(home)
            draft = Draft(home / _signed_name(uuid4().hex[:12]))
            try:
                draft.folder.mkdir()
                yield draft
                if not draft.abandoned:
                    _publish(draft, home)
                    (home / UNFINISHED).unlink(missing_ok=True)
            finally:
                _clear_unpublished(home, previous)

    def remove(self, kind: Kind) -> None:
        """Delete an artifact, and leave whatever else is in its folder."""
        home = self.root / kind.folder
        if not self.has(kind):
            return
        previous = _published_data(home)
        (home / MANIFEST).unlink()
        _clear_unpublished(home, previous)
        with suppress(OSError):
            (home / UNFINISHED).unlink(missing_ok=True)
            (home / LOCK).unlink(missing_ok=True)
            home.rmdir()

    def _refuse_foreign(self, kind: Kind) -> None:
        manifest = self.root / kind.folder / MANIFEST
        if manifest.exists() and not self.has(kind):
            raise DialogkitError(
                f"{manifest} is not dialogkit's, and stands where it keeps its {kind.folder}. "
                "Choose another workspace with: -w FOLDER"
            )


def is_artifact(folder: Path) -> bool:
    """Whether the folder has a manifest of ours, even a damaged one, and not another program's."""
    return _published_data(folder) is not None or ((folder / MANIFEST).is_file() and any(_signed(folder)))


def is_workspace(folder: Path) -> bool:
    """Whether a step has written here. The folder may hold the user's own files too."""
    homes = [folder / TURNS.folder, *folder.glob("datasets/*"), *folder.glob("models/*/*")]
    return any(map(is_artifact, homes))


def is_data_folder(folder: Path) -> bool:
    """Whether the folder holds an artifact's files, and so goes when the artifact is written again."""
    return _is_signed(folder.name) or _published_data(folder.parent) == folder


def _signed_name(nonce: str) -> str:
    """It ends in a hash of its start, so that what a killed writer left is told from the user's folders."""
    return f"data-{nonce}{xxhash.xxh32_hexdigest(os.fsencode(nonce))}"


def _is_signed(name: str) -> bool:
    return name == _signed_name(name.removeprefix("data-")[:12])


def _signed(home: Path) -> Iterator[Path]:
    return (folder for folder in home.glob("data-*") if _is_signed(folder.name))


def _published_data(home: Path) -> Path | None:
    if not (home / MANIFEST).is_file():
        return None
    with (home / MANIFEST).open("rb") as file:
        named = _NAMES_ITS_DATA.search(file.read(_MANIFEST_BYTES_SEARCHED))
    return home / named[1].decode() if named else None


def _clear_unpublished(home: Path, previous: Path | None) -> None:
    current = _published_data(home)
    if current is None and (home / MANIFEST).exists():  # it is damaged, so any folder may be in use
        return
    for folder in {previous, *_signed(home)}:
        if folder and folder != current:
            shutil.rmtree(folder, ignore_errors=True)


def check_folder_exists(path: Path) -> None:
    """For a file that is written after long work."""
    if not path.parent.is_dir():
        raise DialogkitError(f"The folder {path.parent} does not exist. Create it, or write elsewhere.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path`, and its mode, if the block ends well."""
    temporary = path.with_name(f".{uuid4().hex[:12]}-{path.name}")
    try:
        if path.exists():
            temporary.touch(0o600)  # a private file's successor is private while it is written
        yield temporary
        _sync(temporary)
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def checksum(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            digest.update(block)
    return digest.hexdigest()


def checksums(folder: Path) -> dict[str, str]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): checksum(path) for path in files}


def _sync(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _fingerprint(files: Mapping[str, str]) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(files, sort_keys=True).encode())


def _altered_file(folder: Path, files: Mapping[str, str]) -> Path | None:
    for name, expected in files.items():
        path = folder / name
        try:
            if not path.is_file() or checksum(path) != expected:
                return path
        except FileNotFoundError:
            return path
    return None


def _publish(draft: Draft, home: Path) -> None:
    files = checksums(draft.folder)
    for name in files:
        _sync(draft.folder / name)
    manifest = {
        "format": FORMAT_VERSION,
        "folder": draft.folder.name,
        "inputs": draft.inputs,
        "settings": draft.settings,
        "counts": draft.counts,
        "files": files,
    }
    with replacing(home / MANIFEST) as temporary:
        temporary.write_text(json.dumps(manifest, indent=1), encoding="utf-8")
