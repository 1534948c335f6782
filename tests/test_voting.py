"""Pairing calls, counting votes and taking turns, without a repository."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.task import Clues
from bot.engine.schedule import turns
from bot.verify.behaviour import Behaviour, Call, paired
from bot.verify.voting import count_votes


def call(argument, returned="", **more):
    return Call("f", [argument], {"v": argument}, f"place {argument}", returned=returned, **more)


OLD = [call("1", "1"), call("None", raised="TypeError")]


def sample(for_none, for_one="1"):
    new = [call("1", for_one), for_none if isinstance(for_none, Call) else call("None", for_none)]
    return Behaviour(paired(OLD, OLD, new, is_new=False), Clues())


@pytest.mark.parametrize(
    ("results", "leader", "is_met"),
    [("0", 0, False), ("00", 0, True), ("01", 0, False), ("100", 1, False), ("1000", 1, True), ("12000", 2, True)],
)
def test_samples_that_agree_must_lead_by_two(results, leader, is_met):
    tally = count_votes([sample(result) for result in results])
    assert (tally.leader, not tally.doubt) == (leader, is_met)


@given(st.lists(st.sampled_from("012"), min_size=1, max_size=8))
def test_the_vote_is_that_of_a_plain_count(results):
    first, second, _ = sorted(map(results.count, "012"), reverse=True)
    tally = count_votes([sample(result) for result in results])
    assert results.count(results[tally.leader]) == first and bool(tally.doubt) == (first - second < 2)


def test_one_sample_that_does_more_stops_a_task_with_several_parts():
    samples = [sample("0", "2"), *(sample("0") for _ in range(5))]
    assert not count_votes(samples).doubt and count_votes(samples, has_parts=True).doubt
    assert not count_votes([sample("1"), *samples[1:]], has_parts=True).doubt


def test_samples_that_part_on_another_call_do_not_agree():
    assert count_votes([sample("0"), sample("0", "2")]).doubt == "f(1) returns 1, but in another sample returns 2"


def test_the_wording_of_a_new_error_does_not_matter_but_its_class_does():
    one, same, other = (
        sample(call("None", raised=kind, message=message))
        for kind, message in (("ValueError", "'no'"), ("ValueError", "'none'"), ("KeyError", "'no'"))
    )
    assert not one.disagreement(same) and one.disagreement(other)


def test_one_crash_for_another_is_no_change():
    assert not sample(call("None", raised="AttributeError")).changed
    assert sample("0").summary() == ("f(None): raised TypeError, now returns 0",)


def test_a_call_that_differs_by_itself_is_left_out():
    assert paired([call("1", "0.3")], [call("1", "0.7")], [call("1", "0.5")], is_new=False) == {}


def test_a_call_whose_state_is_random_is_known_by_its_place():
    old, again, new = ([Call("f", [], {"self.salt": salt}, "first", returned=salt[0])] for salt in ("ax", "ay", "bz"))
    assert [str(pair) for pair in paired(old, again, new, is_new=False).values()] == ["f(): returned a, now returns b"]


def jobs(*names):
    return [
        SimpleNamespace(name=name, task=SimpleNamespace(addressed=name != "plain"), outcome=None, waiting=None)
        for name in names
    ]


def test_every_task_gets_one_attempt_then_three_then_the_rest_and_a_finished_one_no_more():
    taken = []
    for job, limit in turns(jobs("a", "b"), lambda: "tree"):
        taken.append((job.name, min(limit, 8)))
        job.outcome = (job.name, limit) == ("a", 3)
    assert taken == [("a", 1), ("b", 1), ("a", 3), ("b", 3), ("b", 8)]


def test_a_plain_todo_waits_until_the_orders_have_had_all_their_attempts():
    assert [job.name for job, _ in turns(jobs("plain", "a"), lambda: "tree")] == ["a"] * 3 + ["plain"] * 3


def test_a_waiting_task_gets_a_turn_after_each_delivery_and_then_no_more():
    waiting, idle = jobs("waiting", "idle")
    waiting.waiting = True
    trees = iter(["a", "a", "b", "b", "b"])
    assert [job.name for job, _ in turns([waiting, idle], lambda: next(trees))][6:] == ["waiting", "waiting"]
