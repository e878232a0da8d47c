"""An Optuna sweep that prunes weak trials: `python optuna_sweep.py [STEPS TRIALS]`."""

import sys

import optuna
from stable_baselines3.common.callbacks import BaseCallback

import plygym

GAME = "tic-tac-toe"
STEPS, TRIALS = map(int, sys.argv[1:] or (100_000, 20))


class Pruning(BaseCallback):
    def __init__(self, trial):
        super().__init__()
        self.trial = trial

    def _on_step(self):
        if self.n_calls % 32 == 0:
            self.trial.report(plygym.evaluate(GAME, self.model, 400).scores.mean(), self.n_calls)
            if self.trial.should_prune():
                raise optuna.TrialPruned
        return True


def objective(trial):
    trial.suggest_float("learning_rate", 1e-6, 1e-2, log=True)
    trial.suggest_categorical("channels", [32, 128])
    run = plygym.train(GAME, steps=STEPS, callback=Pruning(trial), **trial.params)
    trial.set_user_attr("run", str(run))
    return plygym.evaluate(GAME, run).scores.mean()


sampler, pruner = optuna.samplers.TPESampler(seed=0), optuna.pruners.MedianPruner(2)
study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
study.optimize(objective, TRIALS)
for name, agent in (("random", "random"), ("trained", study.best_trial.user_attrs["run"])):
    print(name, plygym.evaluate(GAME, agent, seed=1).scores.mean())  # Not the seed that chose it.
