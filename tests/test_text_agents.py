"""A function from a prompt to a move."""

import numpy as np
import pytest

import plygym
from plygym import InputError
from plygym.envs.core.text_agent import read_answer
from plygym.envs.registry import GAMES
from tests.support import at

SMALL = {"prisoners-dilemma": {"rounds": 5}, "colobok": {"rows": 9, "columns": 9, "view": 2}}


def legal(prompt):
    return prompt.split("Legal moves: ")[1].splitlines()[0].split(", ")


@pytest.mark.parametrize("game", GAMES)
def test_each_listed_move_is_understood_and_legal(game):
    generator, prompts = np.random.default_rng(0), []

    def agent(prompt):
        prompts.append(prompt)
        return (
            f"Let me think about {legal(prompt)[0]}.\n**Move:** {generator.choice(legal(prompt))}"
        )

    summary = plygym.evaluate(game, agent, 2, 0, SMALL.get(game)).summary()
    assert (summary["illegal"], summary["unreadable"]) == (0, 0)
    assert len(set(prompts)) > 1
    assert len(prompts[0].split("\n\n")[0]) > 60  # The rules.


def test_it_plays_the_same_games_as_the_same_choice_by_number():
    ours, theirs = (
        plygym.evaluate("reversi", agent, 6)
        for agent in (lambda prompt: legal(prompt)[0], lambda _, masks: masks.argmax(axis=1))
    )
    assert np.array_equal(ours.traces, theirs.traces)


@pytest.mark.parametrize("game", ["battleship", "minesweeper", "battleship-duel"])
def test_a_prompt_holds_no_secret(game):
    prompts = set()
    for seed in range(2):
        position = plygym.make_states(
            game, 1, seed, **({"opening": 1} if "duel" in game else {})
        ).positions()[0]
        if game == "minesweeper":
            position = ("*" * 10).center(81 - 40 * seed, ".").ljust(81, ".")
            position = "\n".join(position[first : first + 9] for first in range(0, 81, 9))
        env, observation, info = at(game, position)
        agent = plygym.make_agent(lambda prompt: prompts.add(prompt), env)
        agent.predict(observation, action_masks=info["action_mask"])
    assert len(prompts) == 1


@pytest.mark.parametrize(
    ("answer", "move"),
    [
        ("C3-D4", "c3-d4"),
        ("I play `e3xg5`.", "e3:g5"),
        ("Not a3-b4.\nMy move: c3-d4\n\nGood luck with a3-b4!", "c3-d4"),
        ("a3-b4 is weak, so\nc3-d4", "c3-d4"),
        ("\\boxed{a3-b4}", "a3-b4"),
        ("a3-b4 or c3-d4", None),
        ("Move: h2-g3", None),
        ("c3-d4-e5", None),
        ("", None),
    ],
)
def test_an_answer_is_read_only_where_it_names_one_legal_move(answer, move):
    assert read_answer(answer, ["a3-b4", "c3-d4", "e3:g5"]) == move


def test_unreadable_answers_are_counted_on_either_side_and_shown(cli):
    asked = []
    plygym.register_agent("mute", lambda briefing: lambda prompt: asked.append(prompt) or "pardon?")
    assert plygym.evaluate("nim", "mute", 10).summary()["unreadable"] == len(asked) > 10
    for agents in (["mute", "random"], ["random", "mute"]):
        asked.clear()
        standings = plygym.tournament("nim", agents, 10).standings()
        assert {row["agent"]: row["unreadable"] for row in standings} == {
            "mute": len(asked),
            "random": 0,
        }
    assert "unreadable" in cli.text("bench", "nim", "mute", "--episodes", 4)
    with pytest.raises(InputError, match="must return text"):
        plygym.evaluate("nim", lambda observations: np.zeros(2), 2)


def test_a_function_that_can_take_masks_gets_them_unless_it_asks_for_a_prompt():
    def numbers(seen, allowed=None):
        return allowed.argmax(axis=1)

    def words(prompt, temperature=0):
        return legal(prompt)[temperature]

    assert [plygym.evaluate("nim", each, 2).unreadable for each in (numbers, words)] == [None, 0]
