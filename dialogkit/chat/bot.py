"""The chatbot. It keeps no conversation of its own, so one bot serves any number of them."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Self

import numpy as np

from dialogkit.chat.answers import Answers
from dialogkit.chat.cast import Cast
from dialogkit.chat.choice import Choice, Prompt, Replies
from dialogkit.chat.judge.loading import load_judge
from dialogkit.chat.limits import MAX_CANDIDATES, check_size, checked_entries, checked_turns
from dialogkit.chat.reply import DEFAULT_FALLBACK, Character, Ranked, Reply, ReplyKind, SceneLine
from dialogkit.chat.whole_turns import WholeTurns
from dialogkit.corpus.blocklist import Blocklist
from dialogkit.errors import DialogkitError
from dialogkit.fire.artifacts import model_names
from dialogkit.fire.explanation import Grounding
from dialogkit.progress import Progress, silent
from dialogkit.selectors.closest import ClosestQuerySelector
from dialogkit.selectors.registry import load_selector, usage_of
from dialogkit.selectors.reranker import untrained_selector
from dialogkit.selectors.selector import Resources, Selector
from dialogkit.selectors.sheet import question_flags
from dialogkit.storage.arrays import Flags
from dialogkit.storage.records import Split
from dialogkit.storage.workspace import Artifact, Location, Workspace

if TYPE_CHECKING:
    from dialogkit.chat.judge.replies import JudgedReplies

ALTERNATIVES = 5
_SCENE_TURNS = 4  # shown before the query

logger = logging.getLogger(__name__)


class Bot:
    def __init__(
        self,
        resources: Resources,
        using: str = "bot",
        min_confidence: float | None = None,
        fallback: str = DEFAULT_FALLBACK,
        blocklist: Blocklist | None = None,
        split: Split | None = None,
        judge: Location = None,
    ) -> None:
        """Use `Bot.load`."""
        self.corpus = corpus = resources.corpus
        self.min_confidence = min_confidence
        self.fallback = fallback
        self._blocklist = blocklist
        self._cast = Cast(corpus)
        self._allowed: Flags | None = corpus.in_split(split) if split else None
        self._loaded_from = corpus.workspace.fingerprints("models") | {"pairs": corpus.artifact.fingerprint}
        self._answers: Answers | None = None  # for imported questions, which come before anything else
        self._selector: Selector | None = None
        self._replies: Replies
        self._judged: JudgedReplies | None = None
        if using == "bot":
            self._replies = self._default_replies(resources, judge)
        elif using == "sheet":
            self._answers = Answers(resources, question_flags(resources), alone=True, fallback=fallback)
            self._replies = WholeTurns(self._answers.selector, with_manners=False)
        else:
            self._selector = load_selector(using, resources)
            # An index that is asked for by name is the paper's method as it stands.
            plain = isinstance(self._selector, ClosestQuerySelector)
            self._replies = WholeTurns(self._selector, with_manners=not plain)
        if self._selector:
            self._selector.prepare()
        self.selector = self._replies.name
        self._loaded_from |= corpus.workspace.fingerprints("index")  # only now, as loading may build one

    @classmethod
    def load(
        cls,
        workspace: Location = None,
        *,
        using: str | None = None,
        name: str | None = None,
        judge: Location = None,
        min_confidence: float | None = None,
        fallback: str = DEFAULT_FALLBACK,
        blocklist: Blocklist | None = None,
        split: Split | None = None,
        device: str | None = None,
        progress: Progress = silent,
    ) -> Self:
        """`using` picks a selector, `name` a FIRE model, and `judge` the default bot's language model.

        `split` keeps the bot to that split's pairs.
        """
        using = using or "bot"
        usage_of(using)
        if name and using not in ("bot", "fire"):
            raise DialogkitError(
                f"--name picks a FIRE model, which {using} does not. Drop --name or --using."
            )
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise DialogkitError(f"The minimum confidence is {min_confidence}. Give a number from 0 to 1.")
        resources = Resources(Workspace(workspace), device, progress, name)
        return cls(resources, using, min_confidence, fallback, blocklist, split, judge)

    def _default_replies(self, resources: Resources, judge_name: Location) -> Replies:
        """Set up the imported answers, and what replies to all that they leave."""
        trained = bool(resources.fire_model or model_names(resources.workspace))
        questions = question_flags(resources)
        alone = bool(questions.all()) and not resources.fire_model
        if questions.any():
            self._answers = Answers(resources, questions, alone=alone, fallback=self.fallback)
        if self._answers and alone:
            if trained:
                logger.info(
                    "All pairs are questions and answers, so FIRE is left out. To use it: --using fire"
                )
            return WholeTurns(self._answers.selector, with_manners=False)
        self._selector = load_selector("fire", resources) if trained else untrained_selector(resources)
        self._selector.prepare()  # its index is built before the judge takes its memory
        if not self.corpus.single_turn.all() and (judge := load_judge(judge_name, resources)):
            from dialogkit.chat.judge.replies import JudgedReplies

            self._judged = JudgedReplies(self.corpus, judge, self._selector, resources.progress)
            return self._judged
        if not trained:
            logger.info(
                "No model is trained, so the %s index replies. To do better: dialogkit train fire",
                self._selector.name,
            )
        return WholeTurns(self._selector, with_manners=True)

    @property
    def description(self) -> str:
        """The models behind it, for a table of results."""
        over = f"bot over {self._selector.name if self._selector else self.selector}"
        return f"{over}, judged by {self._judged.judge.name}" if self._judged else over

    @property
    def reads_knowledge(self) -> bool:
        return not self.is_sheet and self._replies.reads_knowledge

    @property
    def is_sheet(self) -> bool:
        """Whether it answers imported questions and declines all else."""
        return self._selector is None

    def reply(
        self,
        history: str | Sequence[str],
        knowledge: str | Sequence[str] | None = (),
        *,
        character: Character | str | None = None,
        alternatives: int = ALTERNATIVES,
        guidance: str | Sequence[str] | None = (),
        avoid: str | Sequence[str] = (),
    ) -> Reply:
        """`history` is the turns so far, oldest first and ending with the user's.

        `guidance` steers the choice and is never said. `avoid` holds replies not to give.
        """
        prompt = self._prompt(history, knowledge, character, guidance, avoid)
        if self._answers and (
            answer := self._answers.reply(
                prompt.history[-1],
                allowed=self._allowed,
                blocked=prompt.bars,
                min_confidence=self.min_confidence,
                alternatives=alternatives,
            )
        ):
            return answer
        least = self.min_confidence or 0.0
        replies = tuple(map(self._as_reply, self._replies.choose(prompt, alternatives + 1, least)))
        if replies and replies[0].score >= least:
            return replace(replies[0], alternatives=replies[1:]) if replies[1:] else replies[0]
        score = replies[0].score if replies else 0.0
        return Reply(self.fallback, score, alternatives=replies[:alternatives], selector=self.selector)

    def reply_each(
        self,
        lines: Iterable[str],
        knowledge: str | Sequence[str] | None = (),
        *,
        character: Character | str | None = None,
    ) -> list[Reply]:
        """A reply to each line, as the opening of a conversation of its own and with no alternatives."""
        asked = [lines] if isinstance(lines, str) else list(lines)
        replies = {
            line: self.reply(line, knowledge, character=character, alternatives=0)
            for line in dict.fromkeys(asked)
        }
        return [replies[line] for line in asked]

    def rank(
        self,
        history: str | Sequence[str],
        knowledge: str | Sequence[str] | None,
        candidates: Sequence[str],
        *,
        character: Character | str | None = None,
    ) -> list[Ranked]:
        """The caller's own candidates, best first."""
        prompt = self._prompt(history, knowledge, character)
        check_size("candidates", candidates, MAX_CANDIDATES)
        distinct = list(dict.fromkeys(candidates))
        if not distinct:
            return []
        scores = self._replies.scores(prompt, distinct)
        score_of = dict(zip(distinct, scores, strict=True))
        ranked = (Ranked(place, text, score_of[text]) for place, text in enumerate(candidates))
        return sorted(ranked, key=lambda candidate: -candidate.score)

    def grounding(
        self,
        history: str | Sequence[str],
        knowledge: str | Sequence[str] | None = (),
        *,
        character: Character | str | None = None,
    ) -> Grounding | None:
        """Which entries of the knowledge bear on the reply, if it reads any."""
        return self._replies.grounding(self._prompt(history, knowledge, character))

    def scene(self, reply: Reply) -> list[SceneLine]:
        """The turns that led up to a reply in its script."""
        if reply.pair is None:
            return []
        corpus, row = self.corpus, int(self.corpus.response[reply.pair])
        first = int(corpus.query[reply.pair]) - min(int(corpus.context_turns[reply.pair]), _SCENE_TURNS)
        lines = [
            SceneLine(corpus.speaker_name[corpus.speaker[n]], corpus.text[n], n == row)
            for n in range(first, row + 1)
        ]
        if self._judged and reply.text != corpus.text[row]:
            lines[-1] = replace(lines[-1], said=self._judged.spans(reply.pair, reply.text))
        return [line for line in lines if not self._blocks(line.text)]

    def unless_blocked(self, text: str) -> str:
        return "" if self._blocks(text) else text

    def characters(self, limit: int | None = None) -> list[Character]:
        """Most lines first."""
        return list(islice(self._cast.by_lines(), limit))

    def character(self, name: str) -> Character:
        """Of several with the name, the one with most lines."""
        return self.namesakes(name)[0]

    def namesakes(self, name: str) -> list[Character]:
        return self._cast.named(name)

    def trained_models(self) -> list[Artifact]:
        return self._selector.trained_models() if self._selector else []

    def withdraw(self, scripts: Collection[str]) -> None:
        """From now on, say and show nothing of these scripts. Another thread may be replying meanwhile."""
        corpus, names = self.corpus, set(scripts)
        withdrawn = np.array([name in names for name in corpus.script_name.tolist()])
        left = ~withdrawn[corpus.script[corpus.response]]
        self._allowed = left if self._allowed is None else self._allowed & left
        self._cast = Cast(corpus, self._allowed)

    def is_current(self) -> bool:
        """False once the pairs, an index or a model have been written anew."""
        return self.corpus.workspace.fingerprints("pairs", "index", "models") == self._loaded_from

    def _prompt(
        self,
        history: str | Sequence[str],
        knowledge: str | Sequence[str] | None,
        character: Character | str | None,
        guidance: str | Sequence[str] | None = (),
        avoid: str | Sequence[str] = (),
    ) -> Prompt:
        corpus, allowed = self.corpus, self._allowed
        if (
            self._answers and not corpus.single_turn.all()
        ):  # an answer that the sheet withheld is no small talk
            allowed = ~corpus.single_turn if allowed is None else allowed & ~corpus.single_turn
        speaker = self.character(character) if isinstance(character, str) else character
        if speaker:
            theirs = corpus.speaker[corpus.response] == speaker.number
            allowed = theirs if allowed is None else allowed & theirs
        avoided = [avoid] if isinstance(avoid, str) else avoid
        return Prompt(
            checked_turns(history),
            checked_entries(knowledge),
            checked_entries(guidance),
            speaker,
            allowed,
            self._blocks,
            avoided,
        )

    def _blocks(self, text: str) -> bool:
        return self._blocklist is not None and self._blocklist.blocks(text)

    def _as_reply(self, choice: Choice) -> Reply:
        corpus, pair = self.corpus, choice.pair
        if pair is None:
            return Reply(choice.text, choice.score, kind="fact", selector=self.selector)
        row = corpus.response[pair]
        speaker, script = corpus.speaker_name[corpus.speaker[row]], corpus.script_name[corpus.script[row]]
        kind: ReplyKind = "answer" if corpus.single_turn[pair] else "line"
        question = corpus.text[corpus.query[pair]] if corpus.single_turn[pair] else None
        return Reply(choice.text, choice.score, speaker, script, pair, (), kind, self.selector, question)
