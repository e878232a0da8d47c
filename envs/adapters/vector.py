"""Any game as a native `gymnasium.vector.VectorEnv`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from plygym.envs.adapters.render import METADATA, checked_mode, close_window, render
from plygym.envs.adapters.view import GameView
from plygym.envs.compiled.bits import Array
from plygym.envs.core.agent import end_program
from plygym.envs.core.config import read_position, read_positions, reset_options
from plygym.envs.core.engine import ActionError, Report, report_makers
from plygym.envs.core.options import check_int
from plygym.envs.core.seeds import checked_seed, fold
from plygym.envs.core.state import End
from plygym.envs.core.states import States
from plygym.envs.errors import InputError, unknown
from plygym.envs.factory import make_batch, make_config

Info = dict[str, Any]

# An enum's members are slow to look up.
_SAME_STEP, _DISABLED = AutoresetMode.SAME_STEP, AutoresetMode.DISABLED

_METHODS = "action_masks", "legal_moves", "parse_move", "position", "render", "states"
_SHARED = {
    **{name: name for name in ("game", "metadata", "render_mode", "spec")},
    **{name: f"single_{name}" for name in ("observation_space", "action_space")},
}


class GameVectorEnv(VectorEnv[Array, Array, Array]):
    """A batch of games that equals `SyncVectorEnv` over the single env, step for step."""

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        threads: int = 1,
        **options: Any,
    ) -> None:
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = [mode.value for mode in AutoresetMode]
            raise unknown("autoreset_mode", autoreset_mode, modes) from None
        self.metadata = {**METADATA, "autoreset_mode": self.autoreset_mode}
        self.render_mode = checked_mode(render_mode)
        self._limit = None
        if max_episode_steps not in (None, -1):
            self._limit = check_int("max_episode_steps", max_episode_steps, 1, 2**62)
        self._batch = make_batch(make_config(game, options), num_envs, threads)
        self.game = self._batch.game
        self.num_envs = len(self._batch.slots)
        self.single_observation_space = self.game.observation_space()
        self.single_action_space = self.game.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        fields = {"action_mask": "masks", "illegal": "illegal"}
        fields |= {"wasted": "wasted"} if self.game.reports_waste else {}
        fields |= {"player": "players"} if self.game.spec.players == 2 else {}
        self._keys = [(key, f"_{key}", Report._fields.index(name)) for key, name in fields.items()]
        self._partial_makers = report_makers(self.game, self.num_envs)
        self._everywhere = np.ones(self.num_envs, np.bool_)
        self._elapsed = np.zeros(self.num_envs, np.int64)
        self._ended = self._batch.slots[:0]
        self._started = False

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Array, Info]:
        batch, given = self._batch, reset_options(options, ["position", "reset_mask"])
        chosen = self._reset_mask(given.get("reset_mask"))
        slots = chosen.nonzero()[0]
        posed, positions = self._read_positions(given.get("position"), slots)
        self._seed(seed, slots)
        self._started = False
        if len(posed):
            self._begin(posed, positions)
        if len(posed) < len(slots):
            self._begin(np.setdiff1d(slots, posed, assume_unique=True))
        self._ended = self._ended[~chosen[self._ended]]
        self._started = True
        report = batch.report()
        if self.render_mode == "human":
            self.render()
        return report.observations, self._info(report, None if chosen.all() else slots)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        batch, mode = self._batch, self.autoreset_mode
        self._check_started()
        if mode is _DISABLED and len(self._ended):
            raise ResetNeeded(f"game {self._ended[0]} is over: reset it with a reset_mask")
        report = batch.empty_report()
        self._started = False  # If an opponent or a start raises, the batch is half stepped.
        try:
            batch.advance(actions, self._ended, report)
        except ActionError:
            self._started = True
            raise
        if self._limit is not None:
            self._elapsed += 1
            self._elapsed[self._ended] = 0
        rewards, terminated, truncated = report.rewards, report.terminated, report.truncated
        over = scored = terminated | truncated
        if self._limit is not None:
            late = self._elapsed >= self._limit
            truncated |= late
            batch.states["end"][late & ~scored] = End.TRUNCATED
            over = scored | late
        self._ended = ended = over.nonzero()[0]
        resets_now = len(ended) and mode is _SAME_STEP
        info = self._info(report, ended if resets_now else None)
        if len(ended) and (over is scored or scored.any()):
            info["score"], info["_score"] = report.scores, scored
        if resets_now:
            info = self._reset_now(report, over, info)
        self._started = True
        if self.render_mode == "human":
            self.render()
        return report.observations, rewards, terminated, truncated, info

    def action_masks(self) -> Array:
        """The int8 (games, actions) masks of the caller's actions."""
        self._check_started()
        return self._batch.report().masks

    def states(self) -> States:
        """A copy of the games, to branch. It holds their secrets."""
        self._check_started()
        return States.copied(self._batch.config, self._batch.states)

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """For each game, what a lone env's method gives, or its attribute."""
        return tuple(self.call_some(range(self.num_envs), name, *arguments, **keywords))

    def call_some(
        self, slots: Sequence[int], name: str, *arguments: Any, **keywords: Any
    ) -> list[Any]:
        """`call`, for the games in `slots`."""
        if name in _SHARED:
            return [getattr(self, _SHARED[name])] * len(slots)
        if name not in _METHODS:
            raise AttributeError(
                f"a vector env's games have {', '.join([*_METHODS, *_SHARED])}, not {name!r}"
            )
        self._check_started()
        if name == "action_masks":
            return list(self.action_masks()[list(slots)])
        views = (GameView(self._batch, slot, self.render_mode) for slot in slots)
        return [getattr(view, name)(*arguments, **keywords) for view in views]

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def render(self) -> tuple[Any, ...]:
        self._check_started()
        mode, rate = self.render_mode, self.metadata["render_fps"]
        shown = self._batch.states[: 1 if mode == "human" else None]  # There is one window.
        return tuple(render(self.game, record, mode, rate) for record in shown)

    def close_extras(self, **keywords: Any) -> None:
        close_window(self.render_mode)
        end_program(self._batch.opponent)

    def _check_started(self) -> None:
        if not self._started:
            raise ResetNeeded("call reset() first")

    def _reset_mask(self, mask: Any) -> Array:
        if mask is None:
            return self._everywhere
        mask = np.asarray(mask)
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        if not mask.all():
            self._check_started()
        return np.asarray(mask)

    def _read_positions(self, texts: Any, slots: Array) -> tuple[Array, Array | None]:
        """The slots that start from a position, and its state or theirs."""
        if not isinstance(texts, list | tuple | np.ndarray):
            return (slots[:0], None) if texts is None else (slots, read_position(self.game, texts))
        if len(texts) != self.num_envs:
            raise InputError(f"{len(texts)} positions were given for {self.num_envs} games")
        given = {slot: texts[slot] for slot in slots.tolist() if texts[slot] is not None}
        return np.array(list(given), np.int64), read_positions(self.game, given)

    def _seed(self, seed: Any, slots: Array) -> None:
        if isinstance(seed, list | tuple | np.ndarray):
            if len(seed) != self.num_envs:
                raise InputError(f"{len(seed)} seeds were given for {self.num_envs} games")
            seeded = [slot for slot in slots.tolist() if seed[slot] is not None]
            seeds = [checked_seed(seed[slot]) for slot in seeded]
        elif seed is None:
            seeded, seeds = [], []
        else:
            first = checked_seed(seed)
            super().reset(seed=first)
            seeded = slots.tolist()
            seeds = [first + slot for slot in seeded]
        if not self._started and len(seeded) < len(slots):
            self._batch.seed(slots, self.np_random.integers(2**63, size=len(slots)))
        self._batch.seed(np.array(seeded, np.int64), [fold(each) for each in seeds])

    def _begin(self, slots: Array, position: Array | None = None) -> None:
        self._batch.begin(slots, position)
        if self._limit is not None:
            self._elapsed[slots] = 0

    def _reset_now(self, report: Report, over: Array, final: Info) -> Info:
        """Start new games in the step that ended the old ones, and rewrite their rows."""
        batch, ended = self._batch, self._ended
        last_views = np.full(self.num_envs, None)
        for slot, observation in zip(ended.tolist(), report.observations[ended], strict=True):
            last_views[slot] = observation
        self._begin(ended)
        kept = "rewards", "scores", "terminated", "truncated"  # Those are the ended games'.
        unused = {name: self._partial_makers[Report._fields.index(name)]() for name in kept}
        batch.kernels.report(batch.states, ended, *report._replace(**unused))
        self._ended = ended[:0]
        return self._info(report) | {
            "final_obs": last_views,
            "_final_obs": over.copy(),
            "final_info": final,
            "_final_info": over.copy(),
        }

    def _info(self, report: Report, slots: Array | None = None) -> Info:
        """Gymnasium's vector info for all games, or for `slots` with zeros elsewhere."""
        present = self._everywhere
        if slots is not None:
            present = np.zeros(self.num_envs, np.bool_)
            present[slots] = True
        info = {}
        for key, mask_key, index in self._keys:
            info[key], info[mask_key] = report[index], present.copy()
            if slots is not None:
                info[key] = self._partial_makers[index]()
                info[key].fill(0)
                info[key][slots] = report[index][slots]
        return info
