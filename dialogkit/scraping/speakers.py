"""One name for each character, however the script spells it."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import pairwise

from dialogkit.scraping.conventions import BROADCASTER, name_key, names_several
from dialogkit.scraping.reading import Reading, mended

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_INITIALISM = re.compile(
    r"(?!(?:MRS?|MS|DR|ST|JR|SR|LT|SGT|CPL|CPT|PVT|ND|RD|TH)$)[B-DF-HJ-NP-TV-XZ]+|FBI|CIA|I+|IV"
)
_PREFIX = re.compile(r"^(Mc|[OD]')(\w)(?=\w)")
# Not a role with its name, number or whereabouts: Nurse Reed, Guard 2, Ada Jr, Man at Bar.
_FULL_NAME = re.compile(
    r"(?!(?:Man|Woman|Boy|Girl|Guy|Lady|Kid|Male|Female|Voice|Speaker|Doctor|Nurse|Officer|Police|Guard|Agent"
    r"|Captain|Judge|Professor|Father|Mother|Sister|Brother|Aunt|Uncle|Grandma|Grandpa|King|Queen|TV|Radio) )"
    r"(?!.* (?:[JS]r|Junior|Senior|[IV]+|One|Two|Three|Voice|at|At|on|in|of|The)\b)(?!.*'s\b)"
    r"[^\W\d](?:[^\W\d]|[ .'-])+"
)
_MOVES = re.compile(r"\b(?:Enter|Re-enter|Exit|Exeunt)\b")
_MOST_CLIPPED = 200
_VOWELS = frozenset("AEIOUY")


def unify_speakers(reading: Reading) -> dict[str, str]:
    """The name to store for each spelling in the reading."""
    counts = Counter([speech.speaker for speech in reading.speeches])
    if reading.layout == "chat":  # people chose their names
        return {name: name for name in counts}
    keys = {spelling: name_key(spelling) for spelling in counts}
    names: dict[str, str] = {}
    turns: Counter[str] = Counter()
    for spelling, count in counts.most_common():
        names.setdefault(keys[spelling], _display(spelling))
        turns[keys[spelling]] += count
    for short, full in _abbreviations(reading, keys, names, turns).items():
        names[short] = names.get(full) or _display(full)
    if reading.layout == "play":
        names |= _clipped_cues(reading, keys, turns)
    if reading.layout == "transcript" and any(map(BROADCASTER.search, counts)):
        names = _in_full(names)
    if reading.layout == "transcript":
        in_full = _first_names([names[keys[speech.speaker]] for speech in reading.speeches])
        names = {key: in_full.get(name, name) for key, name in names.items()}
    return {spelling: names[key] for spelling, key in keys.items()}


def _in_full(names: dict[str, str]) -> dict[str, str]:
    """A broadcast names each person in full once, and then by the surname, if that is nobody else's."""
    people = {key: BROADCASTER.sub("", name) for key, name in names.items()}
    fitting = defaultdict(set)
    for person in people.values():
        first, *others = person.split() or [""]
        if others and not (first.endswith(".") and len(others) == 1):
            fitting[others[-1]].add(person)
            fitting[f"{first} {others[-1]}"].add(person)  # Mr. Reed
    return {key: min(fitting[name]) if len(fitting[name]) == 1 else name for key, name in people.items()}


def _first_names(speakers: list[str]) -> dict[str, str]:
    """Ada is the Ada Reed who spoke before, if nobody else has that name and the two do not converse."""
    cast = {name: place for place, name in enumerate(dict.fromkeys(speakers))}
    bearers = defaultdict(list)
    for name in cast:
        if " " in name and not names_several(name):
            for word in cast.keys() & name.split():
                bearers[word].append(name)
    exchanges = Counter(pairwise(speakers) if bearers else ())
    return {
        first: full
        for first, (full, *others) in bearers.items()
        if not others
        and full.startswith(f"{first} ")
        and _FULL_NAME.fullmatch(full)
        and cast[full] < cast[first]
        and exchanges[full, first] + exchanges[first, full] < 2
    }


def _clipped_cues(reading: Reading, keys: dict[str, str], turns: Counter[str]) -> dict[str, str]:
    """Old editions cut a name at any length: `Hor.`, `Hora.` and `Horat.` are the Horatio who enters."""
    moves = _MOVES.sub("", " ".join(filter(_MOVES.search, reading.lines.texts)))
    cues = {key for key, _ in turns.most_common(_MOST_CLIPPED) if key.isalpha() and len(key) > 1}
    words = set(re.findall(r"\w+", moves))
    entering = {word.upper() for word in words if word[0].isupper() and word.lower() not in words}
    cast = cues | entering
    longer = {cue: {name for name in cast - {cue} if name.startswith(cue)} for cue in cues - entering}
    # In a play that spells its cues out, Eric and Erica are two people.
    if sum(turns[cue] for cue, names in longer.items() if names & entering) * 2 <= turns.total():
        return {}
    person = {}
    for cue, names in longer.items():
        whole = {name for name in names if not longer.get(name)}
        if len(whole) == 1:
            person[cue] = whole.pop()
    exchanges = Counter(
        person.get(first, first)
        for (first, scene), (second, next_scene) in pairwise(
            (keys[s.speaker], s.scene) for s in reading.speeches
        )
        if first != second and scene == next_scene and person.get(first, first) == person.get(second, second)
    )
    return {cue: _display(name) for cue, name in person.items() if exchanges[name] < 2}


def choruses(cast: set[str]) -> set[str]:
    """The names that stand for several. `Reed, Ada` is one person, unless Reed or Ada speaks too."""
    several = set(filter(names_several, cast))
    inverted = (name for name in several if name.count(",") == 1 and not names_several(name.replace(",", "")))
    return several - {name for name in inverted if cast.isdisjoint(name.split(", "))}


@lru_cache(maxsize=4096)
def _display(spelling: str) -> str:
    """The same for ROSS and Ross, so that episodes agree without being compared."""

    def capitalise(match: re.Match[str]) -> str:
        word = match[0]
        if _INITIALISM.fullmatch(word):
            return word
        if word in ("AND", "OF", "ON", "IN", "ST", "ND", "RD", "TH") and match.start():
            return word.lower()
        return _PREFIX.sub(lambda prefix: prefix[1] + prefix[2].upper(), word.capitalize())

    return _WORD.sub(capitalise, mended(spelling).upper().replace("’", "'").replace("`", "'"))


def _abbreviations(
    reading: Reading, keys: dict[str, str], names: dict[str, str], turns: Counter[str]
) -> dict[str, str]:
    """A short name stands for a long one only where nothing suggests a second character.

    The directions never use the short one, the two never speak in one exchange, and no other name fits.
    """
    single = [key for key, name in names.items() if name.rstrip(".").isalpha() and not names_several(name)]
    shorts = [key for key in single if 3 <= len(key) <= 4 + names[key].endswith(".")][:200]
    transcript = reading.layout in ("transcript", "play")
    fulls = {key for key in single[:200] if len(key) > 4}
    if not transcript:
        shorts = [short for short in shorts if any(_abbreviates(short, full) for full in fulls)]
    if not shorts or reading.layout == "subtitles":
        return {}
    described = ("action", "heading", "direction")
    marked = zip(reading.lines.texts, reading.marks, strict=True)
    directions = " ".join([text for text, mark in marked if mark in described])
    capitals = directions.upper()
    shorts = [short for short in shorts if not re.search(rf"{short}\b(?<!\w{short})", capitals)]
    if not shorts:
        return {}
    if transcript:  # some abbreviate every cue, and give the full names only in directions
        mentions = Counter(re.findall(r"\b[A-Z][a-z]{4,}", directions))
        fulls |= {
            word.upper()
            for word, count in mentions.most_common(200)
            if count > 1 and word.lower() not in directions
        }

    neighbours = {
        frozenset((keys[first.speaker], keys[second.speaker]))
        for first, second in pairwise(reading.speeches)
        if first.scene == second.scene
    }
    said = " ".join(speech.text for speech in reading.speeches)
    found = {}
    for short in shorts:
        fitting = [full for full in fulls if _abbreviates(short, full)]
        if len(fitting) != 1 or frozenset((short, fitting[0])) in neighbours:
            continue
        is_word = reading.layout != "play" and re.search(rf"\b{short.lower()}\b", said)
        could_be_name = len(short) == 3 and _VOWELS & set(short) and not names[short].endswith(".")
        rival = turns[fitting[0]] and (
            could_be_name or (turns[fitting[0]] <= turns[short] and not transcript)
        )
        if not is_word and not rival:
            found[short] = fitting[0]
    return found


def _abbreviates(short: str, full: str) -> bool:
    """CHAN for CHANDLER, or MNCA for MONICA: a beginning, or the name with its inner vowels dropped."""
    if len(full) - len(short) < 2 or short[0] != full[0]:
        return False
    letters = iter(full)
    return full.startswith(short) or (not _VOWELS & set(short[1:-1]) and all(c in letters for c in short))
