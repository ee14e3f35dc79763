"""The `scrape` and `remove` steps."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

from dialogkit.errors import DialogkitError
from dialogkit.parallel import parallel_map
from dialogkit.progress import Progress, silent
from dialogkit.scraping.documents import IMPORTED_SUFFIXES, SUFFIXES, read_document
from dialogkit.scraping.merging import Merger, ScrapeReport, content_checksum, is_scraped, warn
from dialogkit.scraping.parsing import parse
from dialogkit.scraping.reading import Reading
from dialogkit.scraping.recipes import Site, builtin_recipes, load_recipe
from dialogkit.scraping.sources import (
    Document,
    Skipped,
    file_name,
    files_under,
    is_address,
    load_file,
    load_page,
    passed_over,
)
from dialogkit.storage.records import Script
from dialogkit.storage.turns import Turns, update_turns
from dialogkit.storage.workspace import TURNS, Location, Workspace
from dialogkit.text import did_you_mean

logger = logging.getLogger(__name__)

Source = str | os.PathLike[str]
_Place = Path | Skipped | Site | str  # the last is an address


def scrape(
    sources: Source | Iterable[Source],
    *,
    workspace: Location = None,
    collection: str | None = None,
    match: str | None = None,
    limit: int | None = None,
    refresh: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> ScrapeReport:
    """Add the turns of files, folders, addresses, recipe files and known sites to the workspace."""
    home = Workspace(workspace)
    given = [
        os.fspath(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)
    ]
    places = [place for source in given for place in _locate(source, home)]

    def picks(title: str) -> bool:
        return not match or match.casefold() in title.casefold()

    places = [place for place in places if not isinstance(place, Path) or picks(place.name)]
    named = {Path(source).name for source in given}
    unopened = {
        p: why for p in places if isinstance(p, Path) and p.name not in named and (why := passed_over(p))
    }
    places = [place for place in places if not (isinstance(place, Path) and place in unopened)]
    total = None if any(isinstance(place, Site | str) for place in places) else len(places[:limit])
    with update_turns(home) as update, closing(_documents(places, home, picks, refresh)) as documents:
        merger = Merger(update, collection or "", lambda done: progress("Reading scripts", done, total))
        for result in parallel_map(parse, merger.changed(islice(documents, limit)), scheduler):
            merger.store(result)
        merger.infer_collections(home)
        report = merger.report
        if unopened:
            logger.warning("%s", _count_by_suffix(list(unopened)))
        if not (report.added or report.replaced or report.unchanged):
            raise DialogkitError(_nothing_read(report.skipped, given, match))
    if len(report.skipped) == 1:
        warn(report.skipped[0])
    report.skipped += unopened.values()
    report.total_scripts, report.total_turns = len(update.scripts), update.total_turns
    return report


def remove(scripts: Iterable[str], *, workspace: Location = None) -> int:
    """Drop scripts by their names or by that of the file that holds them. Return how many are left."""
    Workspace(workspace).open(TURNS, verify=False)
    with update_turns(workspace) as update:
        for name in {name for given in scripts for name in _named_by(update.scripts, given)}:
            update.remove(name)
    return len(update.scripts)


def reread(name: str, *, workspace: Location = None) -> tuple[Script, Reading]:
    """A stored script, and its text with what each line was taken for."""
    script = _find_script(Turns(workspace).scripts, name)
    if not is_scraped(script):
        raise DialogkitError(
            f'"{name}" was imported, so it has no layout to show. Run: dialogkit export turns'
        )
    source = script.source
    document = load_page(Workspace(workspace), source) if is_address(source) else load_file(Path(source))
    if isinstance(document, Skipped) or not script.checksum.startswith(content_checksum(document)):
        raise DialogkitError(
            f"{source} has moved or changed since it was read, or an earlier version of dialogkit read it. "
            "Run dialogkit scrape on it again."
        )
    return script, read_document(document.data, file_name(source).name, document.charset)


def _named_by(scripts: dict[str, Script], given: str) -> list[str]:
    """A script's own name comes first, then a file's path, its name, or its name without the extension."""
    if given in scripts:
        return [given]
    path = str(Path(given).expanduser().resolve())
    sources = {script.source for script in scripts.values()}
    fitting = sources & {given, path} or {
        s for s in sources if given in (file_name(s).name, file_name(s).stem)
    }
    if len(fitting) > 1:
        raise DialogkitError(f'"{given}" could be {" or ".join(sorted(fitting))}. Give the whole path.')
    names = [name for name, script in scripts.items() if script.source in fitting]
    return names or [_find_script(scripts, given).name]


def _find_script(scripts: dict[str, Script], name: str) -> Script:
    if name not in scripts:
        remedy = did_you_mean(name, scripts) or "Its name is its file's, without the extension."
        raise DialogkitError(f'The workspace has no script "{name}". {remedy}')
    return scripts[name]


def _locate(source: str, workspace: Workspace) -> list[_Place]:
    """Check every source before any is read. A path that exists wins over a recipe's name."""
    if is_address(source):
        return [source]
    path = Path(source).expanduser()
    if source and path.is_dir():
        return list(files_under(path.resolve(), workspace))
    if source and path.exists():
        if path.suffix.lower() != ".toml":
            return [path.parent.resolve() / path.name]
        recipe = load_recipe(path)
    elif source in (recipes := builtin_recipes()):
        recipe = recipes[source]
    else:
        raise DialogkitError(
            f"{source} is not a file, a folder, an address or a known site. "
            "Check the path, or list the sites with: dialogkit scrape"
        )
    if recipe.site is None:
        remedy = (
            f"Run: dialogkit import {source}"
            if recipe.archive
            else "Add a [site] table: see docs/scraping.md."
        )
        raise DialogkitError(f"{source} names no site to crawl. {remedy}")
    if recipe.terms:
        logger.info("%s: %s", recipe.name, recipe.terms)
    return [recipe.site]


def _documents(
    places: list[_Place], workspace: Workspace, picks: Callable[[str], bool], refresh: bool
) -> Generator[Document | Skipped]:
    with ExitStack() as stack:
        crawler = None  # one for all addresses, so that its pauses hold between them
        for place in places:
            if isinstance(place, Path | Skipped):
                yield load_file(place) if isinstance(place, Path) else place
                continue
            if crawler is None:
                from dialogkit.scraping.crawler import Crawler  # slow to import, and files never need it
                from dialogkit.scraping.fetching import Fetcher

                crawler = Crawler(workspace, stack.enter_context(Fetcher()), picks, refresh=refresh)
            yield from crawler.site(place) if isinstance(place, Site) else crawler.address(place)


def _count_by_suffix(paths: list[Path]) -> str:
    suffixes = Counter(path.suffix.lower() for path in paths)
    counts = ", ".join(
        f"{count:,} {suffix or 'with no extension'}" for suffix, count in suffixes.most_common(8)
    )
    advice = " For sheets and data files, run: dialogkit import FOLDER" * any(
        s in IMPORTED_SUFFIXES for s in suffixes
    )
    return f"Skipped files that are not scripts by their name: {counts}.{advice}"


def _nothing_read(skipped: list[Skipped], sources: list[str], match: str | None) -> str:
    remedy = "Run dialogkit scrape again with a script that it can read."
    if len(skipped) == 1:
        source, reason = skipped[0].source, skipped[0].reason
        return f"Nothing was read from {source}: {reason}" + (
            "" if "dialogkit import" in reason else f". {remedy}"
        )
    if skipped:
        return f"None of the {len(skipped)} files gave a script. {remedy}"
    if match:
        return f'No title in {", ".join(sources)} contains "{match}". Try a shorter --match.'
    return f"{', '.join(sources)} holds no scripts ({' '.join(SUFFIXES)}). {remedy}"
