"""A step's schedule for the data at hand, and its learning rate."""

from math import ceil

from captioner.settings import Schedule, Settings, Step3Settings


def by_probes(step: str, settings: Settings) -> bool:
    return settings.train.probes and step in ("step2", "step3-xe")


def schedule_for(step: str, settings: Settings, paired: int, pairs: int, kinds: int) -> Schedule:
    """Steps I and II stop after `most_passes` epochs, or a few photos would be overfitted."""
    schedule: Schedule = getattr(settings, step.partition("-")[0])
    if by_probes(step, settings):
        return schedule.model_copy(update={"batch": schedule.batch * max(1, kinds)})
    step1, step2, most = settings.step1, settings.step2, schedule.iterations
    if step == "step1" and step1.most_passes:
        most = ceil(step1.most_passes * max(1, paired) / step1.batch)
    if step == "step2" and step2.most_passes and pairs:
        most = ceil(step2.most_passes * pairs / (step2.batch * (step2.synthetic_share or pairs / (pairs + paired))))
    return schedule.model_copy(update={"iterations": min(schedule.iterations, most)})


def learning_rate_at(schedule: Schedule, warmup: int, iteration: int) -> float:
    """Within each round the rate falls linearly to zero."""
    round_number, place = divmod(iteration, schedule.iterations)
    decay = schedule.decay**round_number if isinstance(schedule, Step3Settings) else 1.0
    return schedule.rate * decay * (1 - place / schedule.iterations) * min(1, (iteration + 1) / (warmup + 1))
