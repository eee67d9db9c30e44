"""One sitting of a training: it owns the run folder, logs, saves checkpoints and knows when to stop."""

import logging
import math
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

import torch

from mico_dqn_agent import checkpoint, learners, metrics, weights
from mico_dqn_agent.cluster import connected
from mico_dqn_agent.diagnosis import problems
from mico_dqn_agent.files import writable_folder
from mico_dqn_agent.learning import Learner
from mico_dqn_agent.remote_actors import ClusterTrainer
from mico_dqn_agent.run import SETTINGS_FILES, Run
from mico_dqn_agent.trainer import Trainer
from mico_env.settings import InputError

CHECKPOINT_SECONDS = 45
LOG_ROUNDS, LOG_STEPS = 10, 500  # between two rows of metrics, at least
DIAGNOSIS_SECONDS = 5
DIVERGED = 1e6  # beyond any loss or value of a sound training, with the thesis's rewards too

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Budget:
    started: float | None  # time.monotonic() when the clock starts; None for the end of the first round, which compiles
    steps: float = math.inf  # in all, earlier sittings included
    seconds: float = math.inf  # of this sitting


class Training:
    def __init__(self, trainer: Learner, curves: metrics.Metrics, budget: Budget) -> None:
        self.trainer = trainer
        self._metrics, self._budget = curves, budget
        self._earlier_seconds, self._saved_at = trainer.seconds, time.monotonic()
        self._first_round, self._diagnosed_at = trainer.rounds, -math.inf
        self._warm_at: float | None = None  # when the first round ended
        self._said: set[str] = set()
        self.has_progress = False  # an update or a checkpoint, in this sitting

    @property
    def success_rate(self) -> float:
        """Of recent training episodes, random actions included."""
        return self.trainer.summary()[0]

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
        return self.trainer.steps >= self._budget.steps or (self.out_of_time and self.is_warm)

    def advance(self) -> None:
        trainer, losses = self.trainer, self.trainer.round()
        if not self.is_warm and trainer.rounds > self._first_round:
            self._warm_at = self._saved_at = time.monotonic()
        if losses:
            trainer.has_learned = self.has_progress = True
        if not all(abs(loss) < DIVERGED for loss in losses.values()):
            raise InputError(f"the loss diverged at step {trainer.steps}: lower eye_rate or head_rate")
        trainer.seconds = self._earlier_seconds + self.elapsed
        recipe = trainer.run.recipe
        if losses and trainer.rounds % max(LOG_ROUNDS, LOG_STEPS // (recipe.worlds * recipe.round_steps)) == 0:
            success_rate, reward = trainer.summary()
            progress = {
                "steps": trainer.steps,
                "seconds": trainer.seconds,
                "epsilon": trainer.epsilon,
            }
            self._metrics.write({**progress, "success_rate": success_rate, "episode_reward": reward, **losses})
        if isinstance(trainer, Trainer) and time.monotonic() - self._diagnosed_at >= DIAGNOSIS_SECONDS:
            self._diagnosed_at = time.monotonic()
            for problem in sorted(set(problems(trainer)) - self._said):
                self._said.add(problem)
                log.warning("At step %d, %s", trainer.steps, problem)
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self._saved_at, self.has_progress = time.monotonic(), True
            trainer.save()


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
def training(
    run: Run,
    resume: bool,
    budget: Budget,
    device: str = "auto",
    use_robox: bool = True,
    actors: int = 0,
    gazebo_actors: int = 0,
    ray_address: str | None = None,
    init: str | None = None,
) -> Iterator[Training]:
    """Call `advance` until `finished`, or stop sooner. Leaving without an error saves a checkpoint.

    Actors run Robox or Gazebo in processes of Ray's: on this machine, or on the cluster at `ray_address`.
    `init` is a run whose weights a new one starts from. A new run that fails before it has learned leaves nothing.
    """
    chosen, on_ray = pick_device(device), actors + gazebo_actors
    learner = learners.named(run.recipe.learner)
    learner.network(run.recipe)  # refuses a recipe that does not suit it
    if actors:
        run.recipe.check_is_lift_dqn("--actors")
    if gazebo_actors:
        run.recipe.check_learns_from_graph()
    first_weights = weights.weights_to_start_from(Run.open(init), run) if init else None
    with run.claim(resume), writable_folder(run.folder / checkpoint.FOLDER), ExitStack() as held:
        if on_ray:
            held.enter_context(connected(ray_address, on_ray))
            trainer: Learner = ClusterTrainer(run, chosen, actors, gazebo_actors)
        else:
            trainer = learner.Learner(run, chosen) if use_robox else Trainer(run, chosen, use_robox=False)
        sitting = None
        try:
            if resume:
                trainer.restore()
                trainer.has_learned = weights.has_learned(run)
            else:
                if first_weights:
                    trainer.start_from(first_weights)
                    trainer.has_learned = weights.has_learned(Run.open(init))
                run.write_settings(init)
                trainer.save()
            with closing(metrics.Metrics(run.folder, trainer.steps)) as curves:
                yield (sitting := Training(trainer, curves, budget))
        except BaseException:
            if not resume and not (sitting and sitting.has_progress):
                _discard(run)
            raise
        trainer.save()
