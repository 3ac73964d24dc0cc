"""`--why`: the elements that a run is asked about, and the launches that can answer."""

import re
from collections import deque
from collections.abc import Sequence
from typing import Final, NamedTuple

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.host import Launch
from ascemu.tools.process.status import BadUsage
from ascemu.tools.record import Answer

_FORM: Final = re.compile(
    r"\s*(?:(?P<kernel>\w+):)?(?P<name>\w+(?:\[\d+\])?)\[(?P<index>\s*-?\d+\s*(?:,\s*-?\d+\s*)*)\]\s*"
)
_MOST_LAUNCHES: Final = 256
_NO_LAUNCH: Final = "no kernel was launched"


class Question(NamedTuple):
    text: str
    kernel: str | None
    name: str
    element: tuple[int, ...]


def parse(text: str) -> Question:
    match = _FORM.fullmatch(text)
    if match is None:
        raise BadUsage(f"--why takes an element of a kernel's argument, such as 'z[200]' or 'Add:z[3,8]', not {text!r}")
    return Question(text, match["kernel"], match["name"], tuple(map(int, match["index"].split(","))))


class Questions:
    """Keeps the latest launches that have an argument of each name."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._launches: dict[Question, deque[Launch]] = {parse(text): deque(maxlen=_MOST_LAUNCHES) for text in texts}
        self._seen: dict[str, list[str]] = {}

    def add_launch(self, launch: Launch) -> None:
        for question, launches in self._launches.items():
            names = self._seen[launch.kernel] = [each.name for each in launch.run.diary.arguments]
            if question.name in names and question.kernel in (None, launch.kernel):
                launches.append(launch)

    def answers(self) -> dict[str, Answer]:
        return {question.text: self._answer(question) for question in self._launches}

    def _answer(self, question: Question) -> Answer:
        """From the latest launch that stored the element."""
        from ascemu.emulator.provenance import why

        best = None
        for run in (launch.run for launch in reversed(self._launches[question]) if launch.run.done):
            try:
                if (best and best.rank) and not why.stores(run, question.name, question.element):
                    continue
                explanation = why.explain(run, question.name, question.element)
            except UsageError as error:
                best = best or Answer(0, error.message)
                continue
            if explanation.steps:
                return Answer(2, str(explanation))
            best = best if best and best.rank else Answer(1, str(explanation))
        return best or Answer(0, self._why_no_launch(question))

    def _why_no_launch(self, question: Question) -> str:
        if not self._seen:
            return _NO_LAUNCH
        if question.kernel is not None and question.kernel not in self._seen:
            return f"no kernel named {question.kernel} was launched, only {', '.join(self._seen)}"
        known = "; ".join(f"{kernel} has {', '.join(names) or 'none'}" for kernel, names in self._seen.items())
        return f"no launch that ran has such an argument in GM: {known}"


def merged(earlier: dict[str, Answer], later: dict[str, Answer]) -> dict[str, Answer]:
    """Of two programs' answers, the later one's, unless they say less."""
    return earlier | {
        text: each for text, each in later.items() if text not in earlier or each.rank >= earlier[text].rank
    }


def outcome(texts: Sequence[str], answers: dict[str, Answer]) -> tuple[list[str], list[str]]:
    """The lines to print, and a remark on each question that has no answer."""
    lines, problems = [], []
    for text in dict.fromkeys(texts):
        answer = answers.get(text, Answer(0, _NO_LAUNCH))
        if answer.rank:
            lines += [*answer.text.splitlines(), ""]
        else:
            problems.append(f"--why {text} has no answer: {answer.text}")
    return lines, problems
