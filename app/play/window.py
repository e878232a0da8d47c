"""Play with mouse and keys. This module needs the `viz` extra."""

from collections.abc import Callable
from functools import partial

import numpy as np

from plygym.envs.core.game import Cell
from plygym.envs.core.notation import cell_name
from plygym.envs.errors import InputError, MissingExtraError
from plygym.envs.rendering import screen
from plygym.envs.rendering.canvas import Canvas, pygame
from plygym.play.panel import Panel
from plygym.play.session import Session

_CHOSEN, _OFFERED, _ADVISED = (255, 214, 90), (255, 244, 196), (255, 96, 214)
_TINTS = np.transpose([(92, 190, 124), (236, 200, 96), (222, 70, 56)])  # Safe, risky, certain.

Action = Callable[[], str]


class Window:
    def __init__(self, session: Session, delay: float) -> None:
        self.session, self.delay_ms = session, 1000 * delay
        self.clicked: tuple[Cell, ...] = ()
        self.advised: tuple[Cell, ...] = ()
        self.typed: str | None = None
        """A code, while one is being typed."""
        self.shows_odds = self.is_paused = False
        self.is_open, self.viewer, self.message = True, session.match.viewer, ""
        self._refresh()

    def run(self) -> None:
        clock = pygame.Clock()
        try:
            while self.is_open:
                self.step()
                clock.tick(60)
        finally:
            screen.close()

    def step(self) -> None:
        """Deal with the events that wait, and let an agent move if it is time."""
        for event in pygame.event.get():
            if action := self._action_for(event):
                self._do(action)
        match = self.session.match
        is_time = pygame.time.get_ticks() - self.changed_at >= self.delay_ms
        if is_time and not (match.is_over or match.awaits_person or self.is_paused):
            self.message = self.session.let_agent_move()
            self._refresh()

    def _do(self, action: Action) -> None:
        self.advised = ()
        try:
            self.message = action()
        except (InputError, MissingExtraError, OSError) as error:
            self.message, self.clicked = str(error), ()
        self._refresh()

    @property
    def _is_curtained(self) -> bool:
        """Whether one person must hand the screen to the other first."""
        match = self.session.match
        return match.game.has_secrets and match.viewer != self.viewer and not match.is_over

    def _action_for(self, event: pygame.Event) -> Action | None:
        if event.type == pygame.QUIT:
            return self._quit
        if event.type == pygame.DROPFILE:
            return partial(self._afresh, partial(self.session.load, event.file))
        if event.type == pygame.WINDOWEXPOSED:
            return lambda: self.message
        if event.type not in (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN):
            return None
        if self._is_curtained:
            return self._lift_curtain
        if event.type == pygame.KEYDOWN:
            return (
                partial(self._type, event)
                if self.typed is not None
                else self.keys.get(pygame.key.name(event.key))
            )
        cell = self.canvas.cell_at((event.pos[0], event.pos[1] - self.panel.margin))
        if cell is None:
            return self.panel.action_at(event.pos) if event.button == pygame.BUTTON_LEFT else None
        if event.button == pygame.BUTTON_RIGHT and self.session.has_flags:
            columns = self.session.match.game.shape[2]
            return partial(self.session.flag, cell_name(cell[0] * columns + cell[1], columns))
        return partial(self._click, cell) if event.button == pygame.BUTTON_LEFT else None

    def _quit(self) -> str:
        self.is_open = False
        return ""

    def _lift_curtain(self) -> str:
        self.viewer = self.session.match.viewer
        return ""

    def _afresh(self, action: Action) -> str:
        self.clicked = ()
        return action()

    def _click(self, cell: Cell) -> str:
        """A move takes a click on each of its cells. A click elsewhere begins another."""
        for path in ((*self.clicked, cell), (cell,)):
            if path in self.paths:
                return self._afresh(partial(self.session.move, self.paths[path]))
            if any(each[: len(path)] == path for each in self.paths):
                self.clicked = path
                return ""
        self.clicked = ()
        return "No move is open there." if self.paths else self.message

    def _hint(self) -> str:
        message = self.session.hint()
        self.advised = next(
            (path for path, move in self.paths.items() if move == self.session.advice), ()
        )
        return message

    def _toggle(self, name: str) -> str:
        setattr(self, name, not getattr(self, name))
        return ""

    def _type(self, event: pygame.Event | None = None) -> str:
        code, self.typed = self.typed or "", None
        if event is None:
            self.typed = ""
        elif event.key in (pygame.K_RETURN, pygame.K_KP_ENTER):
            return self.session.code(code)
        elif event.key != pygame.K_ESCAPE:
            self.typed = (
                code[:-1]
                if event.key == pygame.K_BACKSPACE
                else code + event.unicode * event.unicode.isprintable()
            )
        return "" if self.typed is None else f"Code: {self.typed}_"

    def _buttons(self, cellless: list[str]) -> list[tuple[str, str, Action]]:
        """Each button's label, key and action."""
        session, keys = self.session, self.session.match.game.move_keys
        buttons: list[tuple[str, str, Action]] = [
            (move.title(), keys.get(move, ""), partial(session.move, move)) for move in cellless
        ]
        if None in session.match.players:
            buttons += [
                ("Hint", "h", self._hint),
                ("Undo", "u", partial(self._afresh, session.undo)),
            ]
        else:
            buttons += [
                (
                    "Go on" if self.is_paused else "Pause",
                    "space",
                    partial(self._toggle, "is_paused"),
                )
            ]
        if session.spec.risks:
            buttons += [("Odds of mines", "o", partial(self._toggle, "shows_odds"))]
        if session.has_codes:
            buttons += [("Code", "y", self._type)]
        return [
            *buttons,
            ("Save", "s", session.save),
            ("Load", "l", partial(self._afresh, session.load)),
            ("New game", "n", partial(self._afresh, session.new)),
        ]

    def _refresh(self) -> None:
        session, match = self.session, self.session.match
        record, moves = match.record(), match.moves() if match.awaits_person else {}
        ways = {move: match.game.clicks(record, move) for move in moves}
        self.paths = {path: move for move, paths in ways.items() for path in paths}
        buttons = self._buttons([move for move, paths in ways.items() if not paths])
        self.keys: dict[str, Action] = {key: action for _, key, action in buttons}
        self.keys |= {"escape": self._quit, "q": self._quit}
        bound = match.game.move_keys
        self.keys |= {bound[move]: partial(session.move, move) for move in moves if move in bound}

        self.canvas = Canvas()
        match.game.draw(record, self.canvas)
        self._mark_board()
        if self._is_curtained:
            self.canvas.curtain(f"Player {match.viewer}: click to see your sea")
        lines = [self.message, session.ending() * match.is_over]
        self.panel = Panel(
            session.heading(),
            session.names(),
            None if match.is_over else match.mover,
            buttons,
            lines,
        )
        screen.show(self.panel.beside(self.canvas.surface), f"plygym: {session.heading()}")
        self.changed_at = pygame.time.get_ticks()

    def _mark_board(self) -> None:
        session, canvas = self.session, self.canvas
        if self.shows_odds and not session.match.is_over:
            try:
                risks = session.risks()
            except InputError as error:  # The board is too tangled to count.
                risks, self.message = np.full((1, 1), np.nan), str(error)
            for row, column in np.argwhere(~np.isnan(risks)).tolist():
                if row * risks.shape[1] + column not in session.flags:
                    risk = float(risks[row, column])
                    red, green, blue = (int(np.interp(risk, (0, 0.3, 1), each)) for each in _TINTS)
                    canvas.tile(row, column, (red, green, blue))
                    canvas.letter(row, column, f"{100 * risk:.0f}", (30, 37, 48), 0.5)
        for cell in session.flags:
            canvas.flag(*divmod(cell, session.match.game.shape[2]))
        steps = len(self.clicked)
        offered = {path[steps] for path in self.paths if steps and path[:steps] == self.clicked}
        for cells, colour in (
            (offered, _OFFERED),
            (self.clicked, _CHOSEN),
            (self.advised, _ADVISED),
        ):
            for row, column in cells:
                canvas.frame(row, column, colour)
