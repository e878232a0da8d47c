"""The window's side: who plays, the buttons, and the last message."""

from collections.abc import Callable, Sequence

from plygym.envs.rendering.canvas import FRAME, LABEL, font, pygame

Button = tuple[str, str, Callable[[], str]]
"""A label, a key and an action."""

_WIDTH, _LEAST_HEIGHT, _PAD, _BUTTON = 250, 520, 18, 32
_BACK, _FACE, _BRIGHT, _ACCENT = (39, 48, 62), (56, 69, 89), (238, 242, 248), (255, 214, 90)


class Panel:
    def __init__(
        self,
        title: str,
        seats: Sequence[str],
        mover: int | None,
        buttons: Sequence[Button],
        lines: Sequence[str],
    ) -> None:
        self.title, self.seats, self.mover, self.buttons, self.lines = (
            title,
            seats,
            mover,
            buttons,
            lines,
        )
        self.boxes: list[pygame.Rect] = []

    def action_at(self, point: tuple[int, int]) -> Callable[[], str] | None:
        pairs = zip(self.boxes, self.buttons, strict=True)
        return next((button[2] for box, button in pairs if box.collidepoint(point)), None)

    def beside(self, board: pygame.Surface) -> pygame.Surface:
        """The board, `margin` from the top, and the panel to its right."""
        surface = pygame.Surface((board.width + _WIDTH, max(board.height, _LEAST_HEIGHT)))
        surface.fill(FRAME)
        self.margin = (surface.height - board.height) // 2
        surface.blit(board, (0, self.margin))
        surface.fill(_BACK, (board.width, 0, _WIDTH, surface.height))
        left, inner, top = board.width + _PAD, _WIDTH - 2 * _PAD, _PAD

        def write(text: str, size: int, colour: tuple[int, int, int], indent: int = 0) -> None:
            nonlocal top
            lettering = font(size).render(
                text.replace("\0", ""), True, colour, wraplength=inner - indent
            )
            top = surface.blit(lettering, (left + indent, top)).bottom + 8

        write(self.title.replace("-", " ").capitalize(), 28, _BRIGHT)
        for seat, name in enumerate(self.seats):
            pygame.draw.aacircle(
                surface, _ACCENT if seat == self.mover else _FACE, (left + 5, top + 7), 5
            )
            write(name, 21, _BRIGHT if seat == self.mover else LABEL, 18)
        top += 6
        for label, key, _ in self.buttons:
            box = pygame.Rect(left, top, inner, _BUTTON)
            pygame.draw.rect(surface, _FACE, box, border_radius=7)
            for text, colour, anchor in (
                (label, _BRIGHT, {"midleft": box.move(12, 0).midleft}),
                (key.title(), LABEL, {"midright": box.move(-12, 0).midright}),
            ):
                lettering = font(21).render(text, True, colour)
                surface.blit(lettering, lettering.get_rect(**anchor))
            self.boxes.append(box)
            top += _BUTTON + 6
        top += 10
        for line in filter(None, self.lines):
            write(line, 21, _ACCENT)
        return surface
