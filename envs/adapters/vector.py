"""Any game as a native `gymnasium.vector.VectorEnv`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from plygym.envs.adapters.render import METADATA, checked_mode, close_window, render
from plygym.envs.compiled.bits import Array
from plygym.envs.core.engine import Batch, EnvConfig, Report, reset_options
from plygym.envs.core.errors import InputError, unknown
from plygym.envs.core.options import check_int
from plygym.envs.core.seeds import checked_seed, fold
from plygym.envs.core.state import End

Info = dict[str, Any]

# An enum's members are slow to look up.
_SAME_STEP, _DISABLED = AutoresetMode.SAME_STEP, AutoresetMode.DISABLED


class GameVectorEnv(VectorEnv[Array, Array, Array]):
    """A batch of games that equals `SyncVectorEnv` over the single env, step for step."""

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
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
        self._batch = Batch(EnvConfig.parse(game, options), num_envs)
        self.game = self._batch.game
        self.num_envs = len(self._batch.slots)
        self.single_observation_space = self.game.observation_space()
        self.single_action_space = self.game.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        told = True, True, self.game.reports_waste, self.game.spec.players == 2
        keys = enumerate(("action_mask", "illegal", "wasted", "player"))
        self._keys = [(key, f"_{key}", index) for index, key in keys if told[index]]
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
        batch.play(batch.slots, actions)
        self._started = False  # If an opponent or a start raises, the batch is half stepped.
        if self._limit is not None:
            self._elapsed += 1
        batch.reply()
        if len(self._ended):
            self._begin(self._ended)
        report = batch.report()
        rewards, terminated, truncated = report.numbers[0], report.flags[0], report.flags[1]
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
            info["score"], info["_score"] = report.numbers[1], scored
        if resets_now:
            report = report._replace(numbers=report.numbers.copy(), flags=report.flags.copy())
            info = self._reset_now(report, over, info)
        self._started = True
        if self.render_mode == "human":
            self.render()
        return report.observations, rewards, terminated, truncated, info

    def action_masks(self) -> Array:
        """The int8 (games, actions) masks of the caller's actions."""
        self._check_started()
        return self._batch.report().masks

    def render(self) -> tuple[Any, ...]:
        self._check_started()
        mode, rate = self.render_mode, self.metadata["render_fps"]
        shown = self._batch.states[: 1 if mode == "human" else None]  # There is one window.
        return tuple(render(self.game, record, mode, rate) for record in shown)

    def close_extras(self, **keywords: Any) -> None:
        close_window(self.render_mode)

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
        if not isinstance(texts, list | tuple):
            return (slots[:0], None) if texts is None else (slots, self._batch.read_position(texts))
        if len(texts) != self.num_envs:
            raise InputError(f"{len(texts)} positions were given for {self.num_envs} games")
        posed = np.array([slot for slot in slots if texts[slot] is not None], np.int64)
        states = np.repeat(self.game.blank, len(posed))
        for row, slot in enumerate(posed):
            try:
                states[row] = self._batch.read_position(texts[slot])[0]
            except InputError as error:
                raise InputError(f"game {slot}: {error}") from None
        return posed, states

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
        batch.kernels.report(batch.states, ended, *report)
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
        values = report.masks, report.flags[2], report.flags[3], report.players
        for key, mask_key, index in self._keys:
            info[key], info[mask_key] = values[index], present.copy()
            if slots is not None:
                info[key] = np.zeros(values[index].shape, values[index].dtype)
                info[key][slots] = values[index][slots]
        return info
