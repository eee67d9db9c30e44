"""A user's parameter file takes effect, or is refused by name."""

import json
from pathlib import Path

import pytest

from mico_env.settings import InputError
from mico_nodes import parameters, session
from mico_nodes.graph import nodes_for
from mico_nodes.parameters import Graph
from mico_real_bringup.graph import TRIALS, make_physical
from mico_sim_bringup.graph import SIMULATED


def simulated():
    return Graph("/", nodes_for({}) | SIMULATED, {"run": "runs/a", "use_sim_time": True}, {"episodes": 7})


def physical(**settings):
    graph = Graph("/lab/arm", {}, settings, {"dry_run": False})
    make_physical(graph, TRIALS, is_mock=True)
    return graph


@pytest.fixture
def resolve(tmp_path):
    def by_node(graph, text):
        (tmp_path / "mine.yaml").write_text(text)
        graph.write_parameters(tmp_path / "out.yaml", tmp_path / "mine.yaml")
        sections = json.loads((tmp_path / "out.yaml").read_text())
        return {name.removeprefix("/**/"): section["ros__parameters"] for name, section in sections.items()}

    return by_node


@pytest.mark.parametrize("section", ["/**", "/**/bridge", "bridge", "/lab/arm/bridge", "/lab/*/policy"])
def test_a_dry_run_reaches_every_node(resolve, section):
    values = resolve(physical(), f"{section}: {{ros__parameters: {{dry_run: true}}}}")
    assert all(node["dry_run"] is True for node in values.values())


def test_values_take_their_parameters_type_and_reach_only_their_node(resolve):
    text = """
    lab: {arm: {mock_driver: {ros__parameters: {acceleration_deg: 90, push: [1, 0, 0, 0, 0, 0]}}}}
    /**: {ros__parameters: {acceleration_deg: 1e2, episode_steps: 30}}
    """
    values = resolve(physical(), text)
    assert repr(values["bridge"]["acceleration_deg"]) == "100.0"
    assert repr(values["mock_driver"]["acceleration_deg"]) == "90.0"
    assert repr(values["mock_driver"]["push"][0]) == "1.0"
    assert values["episode_manager"]["episode_steps"] == 30 and "episode_steps" not in values["policy"]


@pytest.mark.parametrize("graph", [simulated, physical])
def test_a_copy_of_the_defaults_changes_no_setting(resolve, graph):
    values = resolve(graph(), Path(parameters.__file__).with_name("parameters.yaml").read_text())
    assert values["policy"].items() >= graph().settings.items()


@pytest.mark.parametrize(
    ("graph", "text", "words"),
    [
        (physical(), "/**: {ros__parameters: {dryrun: true}}", "did you mean 'dry_run'"),
        (physical(), "/**/brige: {ros__parameters: {lag: 0.1}}", "did you mean 'bridge'"),
        (physical(), "/mico/bridge: {ros__parameters: {lag: 0.1}}", "/lab/arm"),
        (physical(), "/**/camera: {ros__parameters: {lag: 0.1}}", "no parameter 'lag'"),
        (physical(), "/**: {ros_parameters: {dry_run: true}}", "'ros__parameters'"),
        (physical(), "dry_run: true", "'dry_run' must stand under"),
        (physical(), "/**: {ros__parameters: {driver: /m1n6s200_driver}}", "'driver' would have no effect"),
        (physical(dry_run=False), "/**: {ros__parameters: {dry_run: true}}", "'dry_run' would have no effect"),
        (physical(), "/**: {ros__parameters: {dry_run: maybe}}", "dry_run: expected a value like false"),
        (physical(), "/**: {ros__parameters: {lag: .nan}}", "lag: expected"),
        (simulated(), "/**: {ros__parameters: {dry_run: true}}", "physical arm"),
        (simulated(), "/**: {ros__parameters: {max_speed_deg: 5}}", "no bridge node"),
        (simulated(), "/**: {ros__parameters: {training_steps: 5}}", "for training"),
        (simulated(), "/**: {ros__parameters: {cell: other.yaml}}", "'cell' would have no effect"),
        (simulated(), "/**: {ros__parameters: {episodes: 0}}", "episodes must be positive"),
        (simulated(), f"/**: {{ros__parameters: {{score_file: {__file__}}}}}", "already exists"),
    ],
)
def test_what_cannot_take_effect_is_refused(resolve, graph, text, words):
    with pytest.raises(InputError, match=words):
        resolve(graph, text)


def test_a_recipes_limit_on_steps_holds_for_the_graphs_score(tmp_path):
    (tmp_path / "short.yaml").write_text("episode_steps: 37")
    chosen = session.learning(tmp_path / "run", False, str(tmp_path / "short.yaml"), None, None, None, False)
    assert chosen.preferences == {"episode_steps": 37, "training_steps": 37}
    assert not (tmp_path / "run").exists()
