"""`stats SCRIPT`: a script's text, with each line coloured by what it was taken for."""

from dialogkit.cli.common import console, note, say_json
from dialogkit.storage.workspace import Location
from dialogkit.text import printable

_STYLES = {
    "heading": "bold magenta",
    "cue": "bold cyan",
    "speech": "green",
    "direction": "yellow",
    "action": "",
    "furniture": "dim",
}


def show_script(workspace: Location, name: str, as_json: bool) -> None:
    from rich.text import Text

    from dialogkit.scraping.step import reread

    script, reading = reread(name, workspace=workspace)
    lines = list(enumerate(zip(reading.marks, reading.lines.untrimmed, strict=True), 1))
    summary = {"collection": script.collection, "layout": script.layout, "doubt": script.doubt}
    if as_json:
        rows = [{"line": number, "kind": mark, "text": text} for number, (mark, text) in lines]
        say_json({"script": script.name, **summary, "turns": len(reading.speeches), "lines": rows})
        return
    for number, (mark, text) in lines:
        kind = mark if mark in _STYLES else ""
        row = Text.assemble(
            (f"{number:>6} {kind:<10}", "dim"), (printable(text.rstrip()), _STYLES.get(mark, ""))
        )
        console().print(row, soft_wrap=True)
    note(f"{script.name}: {len(reading.speeches):,} turns, read as {script.layout}, in {script.collection}.")
    if script.doubt:
        note(f"Doubtful: {script.doubt}.", "yellow")
