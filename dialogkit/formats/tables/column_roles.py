"""Which of a table's columns hold what: by the user's choice, then by usual names, then by values."""

from collections.abc import Sequence
from itertools import pairwise

from dialogkit.formats.conversations import PARTS
from dialogkit.formats.tables.column_values import Column
from dialogkit.formats.tables.columns import (
    HINT,
    PAIR_FIELDS,
    TURN_FIELDS,
    Columns,
    hints_at,
    is_further_question,
    is_remark,
    is_usual_name,
    name_words,
    names_phrasings,
    plain,
    stem,
    usual_names,
)
from dialogkit.formats.tables.dialogue_cells import holds_dialogues, holds_labels, listed
from dialogkit.formats.tables.layouts import MOST_NAMED, Layout, cell_at, enumeration
from dialogkit.text import words

_SAID = ("query", "response", "text")
_PLACES = ("season", "script", "scene", "heading", "collection", "conversation")
_MATERIAL = ("input", "context")  # what an instruction is about, as Alpaca and Dolly call it
_EARLIER_TURNS = ("context", "message", "text", "user", "human")  # when numbered, as `context/0`


class LayoutError(Exception):
    """Why the columns cannot be told apart. The caller adds the file and the line."""


class NoDialogError(LayoutError):
    """Nothing in the table looks like dialog."""


def find_layout(header: Sequence[str], rows: Sequence[Sequence[str]], choice: Columns) -> Layout:
    """`header` has "" for a column with no name, and `rows` are the table's first."""
    columns = [
        Column(place, name, [cell_at(row, place) for row in rows]) for place, name in enumerate(header)
    ]
    places = choice.places(header)
    if places is None:
        wanted = enumeration(map(repr, choice.chosen.values()))
        raise NoDialogError(f"--columns names {wanted}, but the table has {enumeration(columns)}.")
    return _Finder(columns, {name: columns[place] for name, place in places.items()}, choice).layout()


class _Finder:
    def __init__(self, columns: list[Column], chosen: dict[str, Column], choice: Columns) -> None:
        self._columns, self._chosen, self._refused = columns, chosen, choice.refused
        self._fields = dict(chosen)

    def layout(self) -> Layout:
        may_be_pairs = self._chosen.keys() <= set(PAIR_FIELDS)
        may_be_turns = self._chosen.keys() <= set(TURN_FIELDS)
        # From the surest sign to the weakest.
        for allowed, attempt, finish in (
            (may_be_pairs, self._usual_pair, self._pairs),
            (may_be_turns, self._usual_turn, self._turns),
            (may_be_pairs, self._hinted_pair, self._pairs),
            (may_be_turns, self._likely_turn, self._turns),
            (may_be_pairs, self._likely_pair, self._pairs),
        ):
            self._fields = dict(self._chosen)
            if allowed and attempt():
                return finish()
        problem = f"found no columns of turns or pairs among {enumeration(self._columns)}. {HINT}."
        raise (LayoutError if any(map(_may_be_text, self._columns)) else NoDialogError)(problem)

    def _free(self) -> list[Column]:
        return [column for column in self._columns if column not in self._fields.values()]

    def _take(self, name: str, candidates: Sequence[Column]) -> bool:
        """Give the field its one candidate. Between several, the user must choose."""
        if name in self._fields or name in self._refused or not candidates:
            return name in self._fields
        if len(candidates) > 1:
            example = candidates[0].name or candidates[0].place + 1
            raise LayoutError(
                f"the {name} could be {' or '.join(map(str, candidates[:MOST_NAMED]))}. "
                f'Choose with --columns, as in: --columns "{name}={example}"'
            )
        self._fields[name] = candidates[0]
        return True

    def _take_usual(self, name: str) -> bool:
        if name in self._fields:
            return True
        free = self._free()
        named = [c for usual in usual_names(name) for c in free if plain(c.name) == usual and _fits(c, name)]
        if name in _SAID:  # `Question #` beside `Question`, or a `user` that says who asked
            named = [column for column in named if _may_be_said(column)] or named
        twins = [column for column in named if plain(column.name) == plain(named[0].name)]
        if len(twins) > 1 and name != "query":
            raise LayoutError(f"two columns are called {twins[0]}. Rename one of them.")
        return self._take(name, named[:1])

    def _hinted(self, name: str) -> list[Column]:
        return [column for column in self._free() if column.values and hints_at(column.name, name)]

    def _usual_pair(self) -> bool:
        return self._take_usual("response") and self._take_usual("query")

    def _usual_turn(self) -> bool:
        return self._take_usual("text") and self._take_usual("speaker")

    def _hinted_pair(self) -> bool:
        if self._labelled_pair():
            return True
        answers = [
            c for c in self._hinted("response") if not is_remark(c.name) and "id" not in name_words(c.name)
        ]
        if not (answers or "response" in self._fields):
            return False
        others = [c for c in self._free() if c not in answers and c.is_wordy]
        named = [
            c
            for c in others
            if (hints_at(c.name, "query") or names_phrasings(c.name)) and not is_remark(c.name)
        ]
        asked = _first_filled(
            [column for column in named if column.is_prose or column.is_questions],
            [column for column in named if _may_be_said(column)],
            [column for column in others if column.is_questions],
        )
        direct = [column for column in asked if not is_further_question(column.name)]
        if not (self._take_usual("query") or self._take("query", _first_of_each_stem(direct) or asked[:1])):
            return False
        # Beside plain questions, even a few short answers or numbers will do.
        is_asked = self._fields["query"].is_questions
        answers = _first_filled(list(filter(_may_be_said, answers)), answers if is_asked else [])
        return self._take_usual("response") or self._take("response", _first_of_each_stem(answers))

    def _labelled_pair(self) -> bool:
        """Context, Utterance, Label: the Ubuntu Dialogue Corpus calls the response an utterance."""
        named = {plain(column.name): column for column in self._free()}
        if not {"context", "utterance", "label"} <= named.keys() or not named["label"].is_flags:
            return False
        return self._take("query", [named["context"]]) and self._take("response", [named["utterance"]])

    def _likely_turn(self) -> bool:
        is_named = self._take_usual("text")
        if not is_named and not self._take_text():
            return False
        texts = self._fields["text"].values
        if holds_dialogues(texts) or holds_labels(texts) or "speaker" in self._refused:
            return True
        return self._take_usual("speaker") or self._take_speaker() or is_named

    def _take_text(self) -> bool:
        has_speaker = self._take_usual("speaker") or any(
            column.is_names for column in self._hinted("speaker")
        )
        prose = list(filter(_may_be_text, self._free()))
        hinted = [c for c in self._hinted("text") if _may_be_said(c) and not is_remark(c.name)]
        texts = _first_filled([c for c in prose if c in hinted], hinted if has_speaker else [], prose)
        # With no speaker in sight, two columns of sentences are more likely pairs.
        return (has_speaker or len(texts) == 1) and self._take("text", _cleanest(texts))

    def _take_speaker(self) -> bool:
        free = [c for c in self._free() if not is_remark(c.name) and not is_usual_name(c.name)]
        unplaced = [c for c in free if not any(hints_at(c.name, name) for name in _PLACES)]
        hinted = [column for column in free if hints_at(column.name, "speaker") and column.sentences < 0.3]
        hinted = _first_filled(
            [column for column in hinted if column.is_names and column.is_wordy],
            [column for column in hinted if column in unplaced and column.is_wordy and column.changes],
            [column for column in hinted if column.is_names],
        )
        names = [column for column in unplaced if column.is_names and column.is_wordy]
        if not hinted and len(names) == 1 and names[0].name and names[0].share(str.islower) > 0.5:
            raise LayoutError(
                f'{names[0]} may hold the speakers, or only labels. Add --columns "speaker={names[0].name}" '
                "if it names them, and --columns speaker= if two people take turns."
            )
        return self._take("speaker", hinted or names)

    def _likely_pair(self) -> bool:
        """Questions beside other sentences, or a bare list of two sentences a row."""
        texts = [column for column in self._free() if _may_be_said(column) and not is_remark(column.name)]
        if self._fields.keys() & {"query", "response"}:
            prose = _first_filled([column for column in texts if column.is_prose], texts)
            return self._take("query", prose) and self._take("response", prose)
        if len(texts) == 2 and not any(column.name for column in self._columns):
            first, second = texts
            is_reversed = second.is_questions and first.questions < 0.2
            if not is_reversed and (first.sentences or second.sentences):
                return self._take("query", [first]) and self._take("response", [second])
        asked = _first_of_each_stem([column for column in texts if column.is_questions])
        told = [column for column in texts if column.is_prose and column.questions < 0.3]
        return bool(asked and told) and self._take("query", asked) and self._take("response", told)

    def _pairs(self) -> Layout:
        query, response = self._fields["query"], self._fields["response"]
        if "distractor" in name_words(response.name):
            raise LayoutError(f"{response} holds wrong answers. Name the right ones, or leave out --columns.")
        layout = Layout(self._columns, self._fields)
        for name in PAIR_FIELDS:
            # In a shop's sheet, Season, Location and Directions mean something else.
            if name not in ("season", "title", "heading", "directions") or layout.is_export:
                self._take_usual(name)
        if "script" in self._fields:
            self._take_usual("season")
        if not query.name:
            flags = [c for c in self._free() if c.is_flags and len(set(c.values)) > 1 and len(c.values) > 2]
            self._take("label", flags)
        free = self._free()
        for column in free:
            if _rephrases(column, query):
                # Question 2, Answer 2 is a pair of its own.
                beside = self._columns[column.place + 1 : column.place + 2]
                own = [c for c in beside if c in free and stem(c.name) == stem(response.name)]
                layout.phrasings.append((column, own[0] if own else response))
            elif plain(query.name) == "instruction" and plain(column.name) in _MATERIAL:
                layout.material = None if "query" in self._chosen else layout.material or column
            elif plain(column.name) == "history" and all(listed(cell) is not None for cell in column.values):
                layout.history = column
        return layout

    def _turns(self) -> Layout:
        for name in TURN_FIELDS:
            self._take_usual(name)
        layout = Layout(self._columns, self._fields)
        if not layout.is_export:
            self._take_places()
            if not (self._fields.keys() | self._refused) & {"scene", "conversation", "time"}:
                layout.breaks = self._breaks()
        return layout

    def _take_places(self) -> None:
        self._take("time", [column for column in self._hinted("time") if column.is_moments][:1])
        for name in _PLACES:
            hinted = [c for c in self._hinted(name) if not is_remark(c.name.lower().replace("title", ""))]
            hinted = [c for c in hinted if c.is_in_runs or (name == "conversation" and _is_id(c))]
            # Of `episode no.` and `episode name`, the number names the script.
            wants_words = name in ("collection", "heading")
            self._take(name, sorted(hinted, key=lambda column: column.is_numeric == wants_words)[:1])
        self._take("scene", [column for column in self._hinted("scene") if column.is_citations][:1])
        if "script" in self._fields:
            titles = [
                c
                for c in self._hinted("script")
                if not {"name", "title", "chapter"}.isdisjoint(name_words(c.name))
            ]
            self._take("title", [column for column in titles if column.is_wordy and column.is_in_runs][:1])
        elif "title" in self._fields and "script" not in self._refused:
            self._fields["script"] = self._fields.pop("title")

    def _breaks(self) -> list[Column]:
        """Columns of unknown names that hold one value for many rows, and part what nothing else does."""
        known = {row for column in self._fields.values() if column.is_in_runs for row in _changes(column)}
        runs = [column for column in self._free() if column.is_in_runs and not is_remark(column.name)]
        return [c for c in runs if not c.is_flags and c.changes < 0.25 and _changes(c) - known]


def _first_filled(*choices: list[Column]) -> list[Column]:
    return next(filter(None, choices), [])


def _may_be_said(column: Column) -> bool:
    """Not numbers or ids, and not a few names over and over."""
    is_few_names = column.variety <= 0.5 and column.sentences < 0.3 and not column.is_prose
    return column.is_wordy and not is_few_names


def _may_be_text(column: Column) -> bool:
    is_place = is_usual_name(column.name, "collection", "scene", "heading")
    return column.is_prose and not is_remark(column.name) and not is_place


def _rephrases(column: Column, query: Column) -> bool:
    if not column.name or column.is_numeric:
        return False
    if stem(column.name) == stem(query.name):
        return stem(query.name) not in _EARLIER_TURNS
    # `Examples` or `Alternatives` may as well go with the answer.
    is_unclear = plain(column.name) in ("examples", "alternatives", "other", "synonyms", "similar")
    return is_further_question(column.name) and (not is_unclear or column.questions >= 0.3)


def _fits(column: Column, name: str) -> bool:
    """Whether the values allow what a usual name says: `line` may number the lines, or hold them."""
    match name:
        case "text":
            return not column.is_numeric or (len(column.values) < 3 and plain(column.name) != "line")
        case "speaker":
            return bool(column.values)
        case "line":
            return not column.is_wordy
        case "label":
            return column.is_flags
        case "time":
            return column.is_moments
        case "part":
            return column.share(PARTS.__contains__) > 0.9
        case "script":
            return not column.is_prose or column.variety < 1 or plain(column.name) != "script"
        case "conversation":
            is_row_number = column.variety == 1 and len(column.values) == len(column.cells) > 4
            return not is_row_number and not holds_dialogues(column.values)
        case "season" | "title":
            return column.is_in_runs or not column.values
        case "act":  # and not a dialogue act
            return column.is_in_runs and column.changes < 0.25
        case "heading":
            return "heading" in plain(column.name) or column.is_in_runs
    return True


def _first_of_each_stem(columns: list[Column]) -> list[Column]:
    """`Question 1` stands for `Question 2` too."""
    return list({stem(column.name) or column.place: column for column in reversed(columns)}.values())[::-1]


def _cleanest(texts: list[Column]) -> list[Column]:
    """Of columns that hold the same speech, the shortest that keeps its punctuation; else all of them."""
    if not texts:
        return texts
    best = min(texts, key=lambda column: (column.sentences < 0.5, sum(map(len, column.values))))

    def holds_best(other: Column) -> bool:
        both = [(set(words(a)), set(words(b))) for a, b in zip(best.cells, other.cells, strict=True)]
        return sum(a <= b or b <= a for a, b in both if a and b) > 0.7 * sum(bool(a and b) for a, b in both)

    return [best] if all(map(holds_best, texts)) else texts


def _is_id(column: Column) -> bool:
    return not column.is_prose and column.variety <= 0.5


def _changes(column: Column) -> set[int]:
    filled = [(row, cell) for row, cell in enumerate(column.cells) if cell]
    return {row for (_, above), (row, cell) in pairwise(filled) if cell != above}
