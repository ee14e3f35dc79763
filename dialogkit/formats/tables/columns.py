"""What a column's name says about it, and the user's own choice of columns."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

from dialogkit.errors import DialogkitError

# The usual names for each field, the likeliest first, without case, spaces or punctuation.
_NAMES = {
    "query": "query question questions q prompt instruction input utterance user human message context text",
    "response": "response answer answers a reply responses completion output assistant bot target "
    "groundtruthutterance groundtruth chosen",
    "query_speaker": "queryspeaker",
    "response_speaker": "responsespeaker",
    "label": "label",
    "text": "text utterance dialogue dialog spokenwords message content speech quote sentence linetext line",
    "speaker": "speaker speakername character role author sender from actor person name user speakerid",
    "conversation": "conversation conversationid convid dialogueid dialogid chatid threadid thread sessionid",
    "time": "timestamp datetime date time createdat sentat timestampms ts",
    "directions": "directions direction stagedirections stagedirection parenthetical",
    "collection": "collection series show movie film movietitle",
    "season": "season",
    "script": "script episode episodeid episodetitle",
    "title": "title episodetitle episodename",
    "act": "act",
    "scene": "scene sceneid scenenumber",
    "heading": "heading sceneheading location setting",
    "line": "line",
    "part": "part",
    "split": "split",
}
# Words that hint at a field in a longer or a foreign name. The column's values must bear the hint out.
_HINTS = {
    "query": "query question questions q prompt instruction input request inquiry enquiry user customer "
    "human context faq frage fragen pregunta preguntas pergunta domanda vraag pytanie fråga soru pertanyaan "
    "вопрос 问题 問題 質問 질문 คำถาม سؤال",
    "response": "response responses answer answers a reply completion output assistant bot agent solution "
    "antwort antworten respuesta respuestas resposta réponse risposta antwoord odpowiedź svar cevap jawaban "
    "ответ 答案 回答 답변 คำตอบ جواب",
    "text": "text txt utterance utterances dialogue dialog dialogues words message msg content contents body "
    "speech quote sentence line lines transcript said says value script turns conversation "
    "texto texte testo zeile diálogo réplique текст реплика 台词 台詞 セリフ",
    "speaker": "speaker speakers spk character characters char player person who author sender actor role "
    "agent name user username nickname sprecher figur personaje personagem personnage персонаж 角色 話者",
    "collection": "series show movie film play",
    "season": "season seasons book staffel temporada saison",
    "script": "episode episodes ep chapter seid folge episodio épisode",
    "scene": "scene szene escena scène",
    "heading": "location place",
    "conversation": "conversation conv dialogue dialog chat thread session",
    "time": "timestamp datetime date time",
}
# Words that show a column to be about the dialog, and no part of it.
_REMARKS = (
    "emotion sentiment mood tone label labels tag tags intent category topic type kind act class gender sex "
    "lang language to recipient receiver listener addressee source url link note notes comment comments "
    "description summary title direction directions normalized normalised clean cleaned tokens translation "
    "score rating count length date time status rejected distractor negative wrong incorrect system "
    "page year writer director"
)
_PHRASINGS = (
    "alt alternate alternative alternatives similar other variant variants variation variations "
    "paraphrase paraphrases phrasing phrasings rephrasing rephrased phrases patterns examples utterances "
    "synonyms"
)
_QUESTION_WORDS = ("question", "q", "query")
_FILLERS = frozenset({"training", "sample", "s", "phrase", "wording", "wordings", "ways", "to", "ask"})

PLACE_FIELDS = ("collection", "season", "script", "title", "scene", "heading", "split")
PAIR_FIELDS = ("query", "response", "query_speaker", "response_speaker", "label", "directions", *PLACE_FIELDS)
TURN_FIELDS = ("text", "speaker", "conversation", "line", "part", "time", "directions", "act", *PLACE_FIELDS)
HINT = "Name them with --columns query=NAME,response=NAME or --columns speaker=NAME,text=NAME"

_SENTENCE_END = re.compile(r"[?!]$|(?<!\bno)(?<!\bnr)(?<!\bnum)\.$", re.IGNORECASE)
_WORD = re.compile(r"\d+|[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+")


class Columns:
    """The user's choice: a name, a number from 1 where the table has no header, or "" for no column."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        for field in chosen.keys() - _NAMES.keys():
            raise DialogkitError(f"--columns has no field {field!r}. Choose from: {', '.join(_NAMES)}.")
        self.chosen = {field: name for field, name in chosen.items() if name}
        self.refused = {field for field, name in chosen.items() if not name}
        self.numbered = bool(self.chosen) and all(
            name.isdecimal() and 0 < len(name) < 6 and int(name) for name in self.chosen.values()
        )

    def places(self, header: Sequence[str]) -> dict[str, int] | None:
        """Where the chosen columns are, or None if one is missing."""
        names = [plain(name) for name in header]
        places = {}
        for field, name in self.chosen.items():
            if self.numbered and int(name) <= len(header):
                places[field] = int(name) - 1
            elif not self.numbered and plain(name) in names:
                places[field] = names.index(plain(name))
        return places if len(places) == len(self.chosen) else None

    def evidence(self, row: Sequence[str]) -> int:
        """How many of the row's cells are names of columns that hold dialog or place it."""
        if self.numbered:
            return sum(map(is_known_name, row))
        if self.places(row) is None:
            return 0
        chosen = set(map(plain, self.chosen.values()))
        return sum(plain(cell) in chosen or is_known_name(cell) for cell in row)


def usual_names(field: str) -> list[str]:
    return _NAMES[field].split()


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name.strip()


def name_words(name: str) -> list[str]:
    """`PlayerLine`, `player_line` and `Player line` alike."""
    return [word.casefold() for word in _WORD.findall(name[:80])] + [plain(name[:80])]


def hints_at(name: str, field: str) -> bool:
    """A single letter counts only with no other word beside it: `Q 2`, but not `Plan A`."""
    words = [word for word in name_words(name)[:-1] if not word.isdecimal()]
    hints = _HINTS.get(field, "").split()
    return plain(name) in hints or any(word in hints and (len(word) > 1 or len(words) == 1) for word in words)


def is_remark(name: str) -> bool:
    return not set(name_words(name)).isdisjoint(_REMARKS.split())


def is_usual_name(name: str, *fields: str) -> bool:
    return any(plain(name) in usual_names(field) for field in fields or _NAMES)


def is_known_name(cell: str) -> bool:
    if not cell or len(cell) > 40:
        return False
    is_short = len(cell.split()) <= 3 and not _SENTENCE_END.search(cell)
    return is_usual_name(cell) or (is_short and any(hints_at(cell, field) for field in _HINTS))


def stem(name: str) -> str:
    """The name without its number: `Question 2` and `Question.1` are both `question`."""
    return plain(name).rstrip("0123456789")


def names_phrasings(name: str) -> bool:
    """`Alternative question 2`, `Variations`, `Training phrases`."""
    words = {word for word in name_words(name)[:-1] if not word.isdecimal()} - _FILLERS
    others = words.difference(_PHRASINGS.split())
    return others != words and all(hints_at(word, "query") for word in others)


def is_further_question(name: str) -> bool:
    """`Question 2`, or a name for phrasings."""
    *words, number, _ = ["", "", *name_words(name)]
    is_numbered = number.isdecimal() and number != "1" and words[-1] in _QUESTION_WORDS
    return is_numbered or names_phrasings(name)
