"""What the registry knows of Colobok."""

from plygym.envs.core.spec import GameSpec, Score, baselines
from plygym.envs.games.presets import DENSE

SPECS = [
    GameSpec(
        "colobok",
        "plygym.envs.games.colobok.game:Colobok",
        "Reach the treasure in a maze before a monster reaches you",
        score=Score.WINS,
        agents=baselines(
            "colobok.agents", shortest_path="ShortestPath", cautious="Cautious", planner="Planner"
        ),
        ladder=("random", "shortest-path", "cautious", "planner"),
        episodes=1000,
        preset={
            **DENSE,
            "steps": 5_000_000,
            "focus": 1,
            "gamma": 0.97,
            # With less of these, some seeds learn only to wait.
            "env": {"step_reward": 0.1},
            "entropy": 0.03,
            "channels": 128,
            "learning_rate": 1e-3,
        },
        earlier_versions=({"timeout_loses": False},),
    )
]
