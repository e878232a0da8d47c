"""Several agents as one."""

from collections.abc import Iterator, Sequence

import numpy as np

from plygym.envs.core.agent import Agent, Array, end_program, with_room


class Pool:
    """Several agents, of which each game draws one by its seed."""

    def __init__(self, members: Sequence[Agent]) -> None:
        self.members = members
        self.parallel = all(getattr(member, "parallel", False) for member in members)
        self.tickets = np.arange(len(members))
        """Each game draws one of these, the number of a member."""
        self.drawn = np.zeros(0, np.int64)

    def start(self, slots: Array, seeds: Array) -> None:
        slots, seeds = np.asarray(slots), np.asarray(seeds, np.uint64)
        self.drawn = with_room(self.drawn, slots.max(initial=0) + 1)
        self.drawn[slots] = self.tickets[seeds % np.uint64(len(self.tickets))]
        for member, rows in self._split(slots):
            member.start(slots[rows], seeds[rows])

    def act(self, observations: Array, masks: Array, slots: Array) -> Array:
        slots = np.asarray(slots)
        parts = [
            (rows, member.act(observations[rows], masks[rows], slots[rows]))
            for member, rows in self._split(slots)
        ]
        rows, actions = (np.concatenate(each, axis=None) for each in zip(*parts, strict=True))
        return np.asarray(actions[np.argsort(rows)]) if len(actions) == len(rows) else actions

    @property
    def unreadable(self) -> int | None:
        """As a text agent's, if a member is one."""
        counts = [getattr(member, "unreadable", None) for member in self.members]
        return sum(filter(None, counts)) if set(counts) != {None} else None

    def end_program(self) -> None:
        for member in self.members:
            end_program(member)

    def _split(self, slots: Array) -> Iterator[tuple[Agent, Array]]:
        drawn = self.drawn[slots]
        for index in np.bincount(drawn).nonzero()[0].tolist():
            yield self.members[index], (drawn == index).nonzero()[0]
