"""Telling users what is wrong with their input, and what they may have meant."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

from icaneuro.errors import InputError

MOST_FILES = 10  # named in one message


def listing(items: Iterable[object], most: int = 8) -> str:
    names = [str(item) for item in items]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence with the nearest known names, or failing that the first few."""
    by_lower = {name.lower(): name for name in known}
    nearest = [by_lower[name] for name in get_close_matches(word.lower(), by_lower)]
    if nearest:
        return f"Did you mean {' or '.join(nearest)}?"
    return f"The choices are: {listing(by_lower.values(), 20) or 'none'}."


def _files_in_brief(paths: list[str]) -> str:
    """After the first, only their names, if those tell them apart."""
    names = [path.rpartition("/")[2] for path in paths]
    return listing([paths[0], *names[1:]] if len(set(names)) == len(names) else paths, MOST_FILES)


class Problems:
    """Gathers input errors, so that the user hears of all of them at once."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def add(self, message: str) -> None:
        self.messages.append(message)

    @contextmanager
    def caught(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add(str(error))
        except OSError as error:
            self.add(f"{error.filename}: {error.strerror}. Check the path and its permissions.")

    def each[Item, Answer](
        self, work: Callable[[Item], Answer], items: Sequence[Item]
    ) -> list[Answer]:
        """`work` on each item, without the items on which it fails."""
        answers = []
        for item in items:
            with self.caught():
                answers.append(work(item))
        return answers

    def raise_any(self) -> None:
        # A thousand runs with one fault are one problem.
        files = defaultdict(list)
        for message in dict.fromkeys(self.messages):
            start, colon, cause = message.partition(": ")
            files[colon + cause or start].append(start if colon else "")
        messages = [_files_in_brief(names) + cause for cause, names in files.items()]
        if len(messages) == 1:
            raise InputError(messages[0])
        if messages:
            raise InputError("\n- ".join([f"{len(messages)} problems:", *messages]))
