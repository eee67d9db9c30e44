"""The training loop. It owns the run folder, logs, saves checkpoints and knows when to stop."""

import logging
import math
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

import torch

from mico_dqn_agent import learners
from mico_dqn_agent.learning.learner import Learner
from mico_dqn_agent.runs import checkpoint, metrics, weights
from mico_dqn_agent.runs.run import SETTINGS_FILES, Run
from mico_dqn_agent.system.files import writable_folder
from mico_dqn_agent.system.ray_cluster import connected
from mico_dqn_agent.training.remote_actors import NO_ACTORS, ActorCounts, ActorsLostError, RemoteActors
from mico_env.settings import InputError

CHECKPOINT_SECONDS = 45
LOG_ROUNDS = 10  # between two rows of metrics, at least, as is the next
LOG_STEPS = 500
DIAGNOSIS_SECONDS = 5
DIVERGED = 1e6  # beyond any loss or value of a sound training, with the thesis's rewards too

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Budget:
    started: float | None  # time.monotonic() when the clock starts; None for the end of the first round, which compiles
    steps: float = math.inf  # in all, those before a resume included
    seconds: float = math.inf  # of this start alone


class Training:
    curves: metrics.Metrics

    def __init__(self, run: Run, learner: Learner, budget: Budget) -> None:
        self.run = run
        self.learner = learner
        self.actors: RemoteActors | None = None
        self.seconds = 0.0  # in all
        self.has_learned = False  # ever
        self.has_progress = False  # an update or a checkpoint, since this start
        self._budget = budget
        self._checkpoint = checkpoint.Checkpoint(run.folder, learner.replays)
        self._earlier_seconds = 0.0
        self._warm_at: float | None = None  # when the first round ended
        self._saved_at = time.monotonic()
        self._diagnosed_at = -math.inf
        self._said: set[str] = set()

    @property
    def is_warm(self) -> bool:
        """Whether start-up, and the first round with its compilation, are over."""
        return self._warm_at is not None

    @property
    def warm_seconds(self) -> float:
        return 0.0 if self._warm_at is None else time.monotonic() - self._warm_at

    @property
    def elapsed(self) -> float:
        """Of the budget's seconds."""
        return self.warm_seconds if self._budget.started is None else time.monotonic() - self._budget.started

    @property
    def out_of_time(self) -> bool:
        return self.elapsed >= self._budget.seconds

    @property
    def finished(self) -> bool:
        return self.learner.steps >= self._budget.steps or (self.out_of_time and self.is_warm)

    def train(self, may_go_on: Callable[[], bool] = lambda: True) -> None:
        """Until it has finished, or `may_go_on` says no. That is asked before each round."""
        while not self.finished and may_go_on():
            if self.actors is None or self.actors.collect():
                self._round()

    def _round(self) -> None:
        learner = self.learner
        losses = learner.advance()
        if not self.is_warm:
            self._warm_at = self._saved_at = time.monotonic()
        if losses:
            self.has_learned = self.has_progress = True
        if not all(abs(loss) < DIVERGED for loss in losses.values()):
            raise InputError(f"the loss diverged at step {learner.steps}: lower eye_rate or head_rate")
        self.seconds = self._earlier_seconds + self.elapsed
        round_size = self.run.recipe.worlds * self.run.recipe.round_steps
        if losses and learner.rounds % max(LOG_ROUNDS, LOG_STEPS // round_size) == 0:
            recent = learner.stats.mean()
            progress = {"steps": learner.steps, "seconds": self.seconds, "epsilon": learner.epsilon}
            self.curves.write(progress | {"success_rate": recent.success, "episode_reward": recent.reward} | losses)
        if time.monotonic() - self._diagnosed_at >= DIAGNOSIS_SECONDS:
            self._diagnosed_at = time.monotonic()
            for problem in sorted(set(learner.problems()) - self._said):
                self._said.add(problem)
                log.warning("At step %d, %s", learner.steps, problem)
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self._saved_at = time.monotonic()
            self.has_progress = True
            self.save()

    def save_policy(self) -> None:
        weights.save_weights(self.run, self.learner.policy, self.learner.steps, self.has_learned)

    def save(self) -> None:
        if self.actors:
            self.actors.cut_episodes()
        self.save_policy()
        self._checkpoint.save(self.learner.tensors(), self.learner.get_state() | {"seconds": self.seconds})

    def restore(self) -> None:
        weights.load_weights(self.run)  # refuses a cell or a recipe that was edited since
        state = self._checkpoint.restore(self.learner.tensors(), self.learner.later_tensors)
        self.learner.set_state(state)
        self.seconds = self._earlier_seconds = state["seconds"]
        self.has_learned = weights.has_learned(self.run)


def pick_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: torch finds no CUDA device")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def _discard(run: Run) -> None:
    """Deletes what a new run has written, so that the same command can be given again."""
    for name in (*SETTINGS_FILES, weights.FILE, metrics.FILE):
        (run.folder / name).unlink(missing_ok=True)
    for name in (checkpoint.FOLDER, metrics.EVENTS):
        shutil.rmtree(run.folder / name, ignore_errors=True)


@contextmanager
def open_training(
    run: Run,
    resume: bool,
    budget: Budget,
    device: str = "auto",
    actors: ActorCounts = NO_ACTORS,
    ray_address: str | None = None,
    init: str | None = None,
) -> Iterator[Training]:
    """Leaving without an error saves a checkpoint. A new run that fails before it has learned leaves nothing.

    Actors run in processes of Ray's: on this machine, or on the cluster at `ray_address`.
    `init` is a run whose weights a new one starts from.
    """
    chosen = pick_device(device)
    learners.network_of(run.recipe)  # refuses a recipe that does not suit it
    actors.check(run.recipe)
    first_weights = weights.weights_to_start_from(Run.open(init), run) if init else None
    with run.claim(resume), writable_folder(run.folder / checkpoint.FOLDER), ExitStack() as held:
        ray = held.enter_context(connected(ray_address, sum(actors))) if any(actors) else None
        training = Training(run, learners.start(run.recipe, run.seed, chosen), budget)
        if ray:
            training.actors = RemoteActors(ray, training.learner, actors)
        try:
            if resume:
                training.restore()
            else:
                if first_weights:
                    training.learner.start_from(first_weights)
                    training.has_learned = weights.has_learned(Run.open(init))
                run.write_settings(init)
                training.save()
            with closing(metrics.Metrics(run.folder, training.learner.steps)) as training.curves:
                yield training
        except BaseException as error:
            if not resume and not training.has_progress:
                _discard(run)
            elif isinstance(error, ActorsLostError):
                training.save()
            raise
        training.save()
