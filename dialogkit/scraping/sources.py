"""What `scrape` is given, as a stream of documents."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import xxhash

from dialogkit.scraping.documents import IMPORTED_SUFFIXES, MAX_FILE_BYTES, SUFFIXES
from dialogkit.storage.workspace import Workspace, replacing

# Named one by one, so that the user hears what to do with them. Other files in a folder are only counted.
_WORD_PROCESSOR_SUFFIXES = (".doc", ".odt", ".pages")
_ABOUT_THE_FOLDER = ("readme", "license", "licence", "changelog", "contributing")


@dataclass(frozen=True)
class Document:
    source: str  # an absolute path or an address
    data: bytes
    collection: str = ""  # where its recipe names one
    charset: str | None = None  # as its server declared it
    base: str = ""  # the address that answered, where a redirect led from the source


@dataclass(frozen=True)
class Skipped:
    source: str
    reason: str


def is_address(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def file_name(source: str) -> PurePosixPath:
    if not is_address(source):
        return PurePosixPath(Path(source).name)
    address = urlsplit(source)
    return PurePosixPath(PurePosixPath(unquote(address.path)).name or address.netloc)


def import_advice(source: str) -> str:
    return (
        "Download it, and run: dialogkit import FILE"
        if is_address(source)
        else f'Run: dialogkit import "{source}"'
    )


def kept_page(workspace: Workspace, address: str) -> Path:
    """Named by a hash, so that no address decides where a file is written."""
    return workspace.root / "pages" / xxhash.xxh3_128_hexdigest(address.encode(errors="replace"))


def keep_page(workspace: Workspace, page: Document) -> None:
    path = kept_page(workspace, page.source)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path.with_suffix(".json")) as temporary:
        temporary.write_text(json.dumps({"charset": page.charset, "base": page.base}))
    with replacing(path) as temporary:
        temporary.write_bytes(page.data)


def load_page(workspace: Workspace, address: str) -> Document | Skipped:
    """A kept page, with what its server said of it."""
    path = kept_page(workspace, address)
    page = load_file(path)
    try:
        said = json.loads(path.with_suffix(".json").read_bytes())
        if isinstance(page, Document):
            return replace(page, source=address, charset=said["charset"], base=said["base"])
    except OSError, ValueError, LookupError:
        pass
    return Skipped(address, "no copy of it is kept")


def files_under(folder: Path, workspace: Workspace) -> Iterator[Path | Skipped]:
    """Every file that is not hidden, through linked folders too."""
    errors: list[OSError] = []
    # A link may lead to a folder that has been seen, or to one that holds this one.
    seen = {workspace.root.resolve(), folder, *folder.parents}

    def is_hidden(real: Path) -> bool:
        return any(part.startswith(".") for part in real.relative_to(folder).parts)

    def is_new(path: Path) -> bool:
        real = path.resolve()
        if real in seen or (path.is_symlink() and real.is_relative_to(folder) and not is_hidden(real)):
            return False
        seen.add(real)
        return True

    for parent, folders, names in os.walk(folder, onerror=errors.append, followlinks=True):
        visible = (name for name in sorted(folders) if not name.startswith((".", "__MACOSX")))
        folders[:] = [name for name in visible if is_new(Path(parent, name))]
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))
    yield from (Skipped(error.filename, f"it cannot be listed ({error.strerror})") for error in errors)


def passed_over(path: Path) -> Skipped | None:
    """Why a file in a folder is not opened, if it is not."""
    suffix = path.suffix.lower()
    source = str(path).encode(errors="replace").decode()
    if path.stem.lower() in _ABOUT_THE_FOLDER:
        return Skipped(source, "it is about the folder. To have it read, name the file itself")
    if suffix in SUFFIXES or suffix in _WORD_PROCESSOR_SUFFIXES:
        return None
    if suffix in IMPORTED_SUFFIXES:
        return Skipped(source, f"it is a sheet or a data file. {import_advice(source)}")
    return Skipped(source, "its extension is not a script's. To have it read, name the file itself")


def load_file(path: Path) -> Document | Skipped:
    source = str(path)
    try:
        source.encode()
        if not path.is_file():
            return Skipped(source, "it is not a regular file")
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                return Skipped(
                    source, f"it is larger than {MAX_FILE_BYTES // 1_000_000} MB. Split it into parts"
                )
            return Document(source, file.read())
    except UnicodeEncodeError:
        return Skipped(ascii(source), "its path is not valid Unicode. Rename it")
    except OSError as error:
        return Skipped(source, f"it cannot be read ({error.strerror})")
