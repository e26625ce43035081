"""Whether a record is one that its run has already.

It is if its content is equal, counting repeats. Else if it extends a stored one's messages, under
the same key. Else if its file's bytes are unchanged, and only the reading differs. An empty
conversation is the beginning of nothing, and order in a file means nothing.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from classifiers.records import Trajectory
from workbench.importers.base.shapes import word
from workbench.importers.side_files.joining import unjoined
from workbench.masking import masked
from workbench.pipeline.existing import is_derived
from workbench.pipeline.ledger import Filed, bodies
from workbench.store.ids import key_of

_SESSION_KEYS = ("sessionid", "conversationid", "threadid", "traceid")


class Outline(NamedTuple):
    """As much of a trajectory as it takes to know it again."""

    key: tuple[Any, ...]
    """Its session, else its task and logged trial; empty if the log gives neither."""
    has_task: bool
    model: str
    messages: tuple[int, ...]
    """A hash of each."""
    calls: tuple[int, ...]
    """A hash of each, without its result, which may come later."""
    results: tuple[int | None, ...]
    last: tuple[str, str]
    """The role and the text of the last message, which may have been read half-written."""
    timed: frozenset[int]
    """A hash of each message that has a time, with that time."""
    outcomes: tuple[bool | None, bool | None]
    """The log's own, and the one in force."""
    labels: dict[str, Any]
    crashed: bool
    under_way: bool

    @property
    def session(self) -> str | None:
        """The id of its session or trace, if that is its key."""
        return self.key[0] if len(self.key) == 1 else None


def outline_of(log: Trajectory) -> Outline:
    """Outline a trajectory."""
    has_task = not log.task_derived and not is_derived(log.task_id)
    session = _session(log)
    spoke = bool(log.calls) or any(message.role == "assistant" for message in log.messages)
    said = [(message.role, message.content) for message in log.messages]
    return Outline(
        (log.suite, log.task_id, log.trial) if has_task else (session,) if session else (),
        has_task,
        log.model,
        tuple(map(hash, said)),
        tuple(hash(key_of(call.name, call.arguments)) for call in log.calls),
        tuple(None if call.result is None else hash(call.result) for call in log.calls),
        said[-1] if said else ("", ""),
        frozenset(hash((m.role, m.content, m.started)) for m in log.messages if m.started),
        (unjoined(log, "outcomes").outcome, log.outcome),
        log.metadata | ({"started": log.started} if log.started else {}),
        log.error is not None or not said or (log.outcome is not None and not spoke),
        log.under_way,
    )


def _session(log: Trajectory) -> str | None:
    if not is_derived(log.task_id):
        return log.task_id
    named = {word(key): value for key, value in log.metadata.items()}
    return next((str(named[key]) for key in _SESSION_KEYS if key in named), None)


class Outlines:
    """Outlines of records, each read once."""

    def __init__(self, mask: bool) -> None:
        """With `mask`, a record that was stored with its secrets is known again without them."""
        self.mask = mask
        self._known: dict[tuple[Any, int], Outline] = {}

    def of(self, records: Iterable[Filed]) -> list[Outline]:
        """The outline of each."""
        wanted = list(records)
        for one, log in bodies(one for one in wanted if one[:2] not in self._known):
            self._known[one.file, one.row] = outline_of(masked(log) if self.mask else log)
        return [self._known[one.file, one.row] for one in wanted]


def labels_agree(old: Outline, new: Outline) -> bool:
    """Whether a record has all of a stored one's labels, and so can be the same job's."""
    graded_alike = new.outcomes[0] == old.outcomes[0] or old.outcomes[0] is None
    given_alike = None in (old.outcomes[1], new.outcomes[1]) or new.outcomes[1] in old.outcomes
    return graded_alike and given_alike and _staged_alike(old, new)


def _staged_alike(old: Outline, new: Outline) -> bool:
    """Whether two records agree in the metadata and the time that both have."""
    return all(old.labels[key] == new.labels[key] for key in old.labels.keys() & new.labels.keys())


class Matching:
    """Some new records, each with the stored one that it is, if any.

    Attributes:
        pairs: The stored record for each new one that has one.
        fresh: The new records that have none.
        left: The stored records that no new one is, by position.
        partial: The new records of which the store has a part, under the same session.
    """

    def __init__(
        self,
        news: Sequence[Filed],
        olds: Iterable[Filed],
        own: Collection[int],
        reread: Collection[int],
        outlines: Outlines,
    ) -> None:
        """`own` has the positions of what their source held, `reread` if its bytes are the same."""
        self.pairs: dict[Filed, Filed] = {}
        self.fresh = list(news)
        self.left = {old.position: old for old in sorted(olds, key=lambda o: o.position not in own)}
        self.partial: set[Filed] = set()
        self._own, self._outlines = own, outlines
        if not self.left:
            return
        self._pair_equal(reread)
        if self.fresh and self.left:
            self._pair_extended()
        for key in (lambda one: (one.source, one.task, one.trial), lambda one: one.source):
            self._pair_reread(reread, key)

    def _take(self, pairs: Iterable[tuple[Filed, Filed]]) -> None:
        for new, old in pairs:
            if new not in self.pairs and old.position in self.left:
                self.pairs[new] = self.left.pop(old.position)
        self.fresh = [new for new in self.fresh if new not in self.pairs]

    def _pair_equal(self, reread: Collection[int]) -> None:
        def renamed(old: Filed, new: Filed) -> bool:
            return old.position in reread or is_derived(old.task_id) or is_derived(new.task_id)

        self._pair_on(lambda one: one.record)
        self._pair_on(lambda one: (one.content, one.task, one.trial))
        self._pair_on(lambda one: (one.content, one.task))
        self._pair_on(lambda one: one.content, renamed)

    def _pair_on(
        self,
        key: Callable[[Filed], Hashable],
        fits: Callable[[Filed, Filed], bool] = lambda old, new: True,
    ) -> None:
        queues: dict[Hashable, deque[Filed]] = defaultdict(deque)
        for old in self.left.values() if self.fresh else ():
            queues[key(old)].append(old)
        found = {
            new: queue.popleft()
            for new in self.fresh
            if (queue := queues.get(key(new))) and fits(queue[0], new)
        }
        # In another source, the same conversation with other metadata is another attempt.
        doubted = {
            new: old
            for new, old in found.items()
            if old.position not in self._own and old.record != new.record
        }
        outlines = zip(self._outlines.of(doubted.values()), self._outlines.of(doubted), strict=True)
        for new, (before, now) in zip(doubted, outlines, strict=True):
            if not _staged_alike(before, now) or (
                before.has_task and now.has_task and before.key != now.key
            ):
                del found[new]
        self._take(found.items())

    def _pair_extended(self) -> None:
        tasks = {new.task for new in self.fresh}
        olds = [
            old
            for old in self.left.values()
            if old.position in self._own or old.task in tasks or is_derived(old.task_id)
        ]
        beginnings: dict[Hashable, list[tuple[Filed, Outline]]] = defaultdict(list)
        by_key: dict[Hashable, list[tuple[Filed, Outline]]] = defaultdict(list)
        for old, known in zip(olds, self._outlines.of(olds), strict=True):
            if known.messages and (known.key or old.position in self._own):
                beginnings[known.key, known.messages[:-1]].append((old, known))
                by_key[known.key].append((old, known))
        lengths = {key: {len(one.messages) for _, one in alike} for key, alike in by_key.items()}
        keyed, unkeyed, rewritten = [], [], []
        for new, read in bodies(self.fresh if by_key else ()):
            log = masked(read) if self._outlines.mask else read
            now = outline_of(log)
            begun = [
                (-length, old.position, new, old)
                for length in lengths.get(now.key, ())
                for old, known in beginnings.get((now.key, now.messages[: length - 1]), ())
                if self._may_become(old, known, now) and _extends(now, known, log)
            ]
            if now.key:
                keyed += begun
                rewritten += [(new, old) for old in self._retold(new, now, by_key.get(now.key, ()))]
            else:
                unkeyed += [one for one in begun if one[0] == min(begun)[0]]
        # Without a key, only a beginning that one record alone has, and has alone, says anything.
        claims = Counter(record for one in unkeyed for record in one[2:])
        unique = [one for one in unkeyed if claims[one[2]] == claims[one[3]] == 1]
        self._take(one[2:] for one in sorted(keyed + unique))
        self.partial -= self.pairs.keys()
        self._take(rewritten)
        self.partial &= self.pairs.keys()

    def _may_become(self, old: Filed, known: Outline, now: Outline) -> bool:
        """A session goes on after an error. An attempt that crashed is tried again."""
        if known.session:
            return True
        same = known.messages == now.messages and now.crashed
        return (same or not known.crashed) and (
            old.position in self._own or labels_agree(known, now)
        )

    def _retold(
        self, new: Filed, now: Outline, alike: Iterable[tuple[Filed, Outline]]
    ) -> Iterable[Filed]:
        """The stored records under its key that it is, though it does not begin with them."""
        for old, known in alike:
            # A harness may rewrite all of a running conversation, as when it compacts the history.
            if known.under_way and old.position in self._own:
                if known.messages[0] in now.messages[:1]:
                    yield old
            elif now.session and now.messages and _overlap(known, now):
                self.partial.add(new)
                yield old

    def _pair_reread(self, reread: Collection[int], key: Callable[[Filed], Hashable]) -> None:
        """Pair in order those that share a key, where none would be left over."""
        groups: dict[Hashable, tuple[list[Filed], list[Filed]]] = defaultdict(lambda: ([], []))
        for position in sorted(self.left.keys() & reread):
            groups[key(self.left[position])][1].append(self.left[position])
        for new in self.fresh if groups else ():
            groups[key(new)][0].append(new)
        for news, olds in groups.values():
            if len(news) == len(olds):
                self._take(zip(news, olds, strict=True))


def _extends(now: Outline, known: Outline, log: Trajectory) -> bool:
    """Whether a record that shares all but the last of a stored one's messages goes on from it."""
    count = len(known.messages)
    waiting = bool(known.calls) and known.results[-1] is None and known.outcomes[0] is None
    made = len(known.calls) - waiting  # Its last call may have been read half-written too.
    if len(now.messages) < count or len(now.calls) < len(known.calls):
        return False
    if now.calls[:made] != known.calls[:made] or known.model not in ("", now.model):
        return False
    if any(
        was not in (None, result) for was, result in zip(known.results, now.results, strict=False)
    ):
        return False
    if now.messages[count - 1] == known.messages[-1]:
        return True
    message, (role, text) = log.messages[count - 1], known.last
    return known.outcomes[0] is None and message.role == role and message.content.startswith(text)


def _overlap(known: Outline, now: Outline) -> bool:
    """Whether a record is an earlier export of a stored session, or one with another window."""
    earlier = known.messages[: len(now.messages)] == now.messages
    return (earlier and known.calls[: len(now.calls)] == now.calls) or bool(known.timed & now.timed)
