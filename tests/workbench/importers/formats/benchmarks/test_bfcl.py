from collections import Counter

import pytest

from classifiers.records import Reference
from tests.support.log_files import (
    WEATHER,
    calls_of,
    read_entries,
    read_trajectories,
    run_names,
    said,
    write_json,
)
from workbench.errors import WorkbenchError

ACCEPTED = {"city": ["Oslo", "Christiania"], "days": ["", 1], "box": [[{"w": [1], "h": [2, 3]}]]}


def lay_out(root, result, name="BFCL_v3_simple", folder="alpha", score=None):
    question = {
        "question": [[said("user", "Oslo?")]],
        "function": [{**WEATHER, "name": "sky.forecast"}],
    }
    write_json(root / "data" / f"{name}.json", *({"id": n, **question} for n in "ab"))
    if "irrelevance" not in name:
        answers = ({"id": n, "ground_truth": [{"sky.forecast": ACCEPTED}]} for n in "ab")
        write_json(root / "data" / "possible_answer" / f"{name}.json", *answers)
    if score:
        write_json(root / "score" / folder / f"{name}_score.json", *score)
    rows = ({"id": n, "result": result} for n in "ab")
    return write_json(root / "result" / folder / f"{name}_result.json", *rows)


def test_the_root_folder_gives_a_run_for_each_model_in_either_version(tmp_path):
    lay_out(tmp_path, "[sky.forecast(city='Oslo')]")
    lay_out(
        tmp_path, [{"sky_forecast": '{"city": "Oslo"}'}], "BFCL_v4_simple_python", "beta/non_live"
    )
    assert run_names(tmp_path) == ["alpha", "beta"]
    entries = read_entries(tmp_path)
    assert [calls_of(entry) for entry in entries] == [
        [("sky.forecast", {"city": "Oslo"}, None)]
    ] * 4
    assert {(entry.executed, entry.match, entry.outcome) for entry in entries} == {
        (False, "calls", None)
    }


def test_accepted_values_become_matchers_at_every_depth(tmp_path):
    trajectory = read_trajectories(lay_out(tmp_path, "No."))[0]
    assert trajectory.references[0].calls[0].arguments == {
        "city": {"$any_of": ["Oslo", "Christiania"]},
        "days": {"$any_of": [1], "$optional": True},
        "box": [{"w": 1, "h": {"$any_of": [2, 3]}}],
    }


@pytest.mark.parametrize(("covered", "outcomes"), [(2, [True, False]), (1, [None, None])])
def test_scores_give_outcomes_only_if_they_cover_every_result(tmp_path, covered, outcomes):
    path = lay_out(tmp_path, "No.", score=[{"total_count": covered}, {"id": "b", "valid": False}])
    assert [trajectory.outcome for trajectory in read_trajectories(path)] == outcomes


def test_irrelevance_expects_no_call(tmp_path):
    trajectory = read_trajectories(lay_out(tmp_path, "I cannot.", "BFCL_v3_irrelevance"))[0]
    assert (trajectory.references, trajectory.calls) == ((Reference(),), ())


def test_an_agentic_category_is_refused_by_name(tmp_path):
    with pytest.raises(WorkbenchError, match="web_search is not read"):
        read_entries(lay_out(tmp_path, [["x"]], "BFCL_v4_web_search"))


def test_a_multi_turn_result_has_its_calls_results_and_reference(tmp_path):
    name = "BFCL_v3_multi_turn_base"
    write_json(tmp_path / f"data/{name}.json", {"id": "a", "involved_classes": ["SkyAPI"]})
    write_json(tmp_path / "data/multi_turn_func_doc/sky_api.json", WEATHER)
    truth = {"id": "a", "ground_truth": [["forecast('Oslo')"], []]}
    write_json(tmp_path / f"data/possible_answer/{name}.json", truth)
    decoded = {"role": "handler_log", "model_response_decoded": ["forecast(city='Bern')"]}
    turn = {
        "begin_of_turn_query": [said("user", "Oslo?")],
        "step_0": [said("assistant", "[...]"), decoded, said("tool", "Rain")],
        "step_1": [said("handler_log", "Model has been forced to quit after 20 steps.")],
    }
    result = {"id": "a", "result": [["[...]"]], "inference_log": [[], turn]}
    write_json(tmp_path / f"result/alpha/{name}_result.json", result)
    verdict = {"id": "a", "error": {"error_message": "States differ.", "error_type": "state"}}
    write_json(tmp_path / f"score/alpha/{name}_score.json", {"total_count": 1}, verdict)

    (trajectory,) = read_entries(tmp_path)

    assert calls_of(trajectory) == [("forecast", {"city": "Bern"}, "Rain")]
    assert trajectory.references[0].calls[0].arguments == {"city": "Oslo"}
    assert (trajectory.outcome, trajectory.grader.summary) == (False, "States differ.")
    assert trajectory.error == "Step limit reached after 20 steps"


def test_results_without_their_questions_say_what_is_missing(tmp_path):
    path = write_json(tmp_path / "BFCL_v3_simple_result.json", {"id": "a", "result": "[f(x=1)]"})
    note, trajectory = read_entries(path)
    assert "No data folder" in note.text
    assert (len(trajectory.calls), trajectory.references) == (1, ())


def test_the_real_responses(data):
    outcomes = Counter(trajectory.outcome for trajectory in read_entries(data / "bfcl"))
    assert outcomes == {True: 8090, False: 2482}
