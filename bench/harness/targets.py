"""Judging measurements against the project's targets."""
from collections.abc import Sequence
from dataclasses import dataclass

from .contenders import Contender
from .samples import Samples


@dataclass(frozen=True)
class Target:
    claim: str
    measured: str = ""
    met: bool | None = None  # None when --only left out a contender that the claim names.


def best_rival(samples: Samples, subject: Contender,
               rivals: Sequence[Contender]) -> Contender | None:
    """Of those that ran, the one whose figure is lowest: relative to `subject`, if that ran."""
    ran = [rival for rival in rivals if rival.name in samples]
    if not ran:
        return None
    if subject.name not in samples:
        return min(ran, key=lambda rival: samples.median(rival.name))
    return max(ran, key=lambda rival: samples.ratio(subject.name, rival.name))


def _all_ran(samples: Samples, rivals: Sequence[Contender]) -> bool:
    return all(rival.name in samples for rival in rivals)


def ratio_at_most(claim: str, samples: Samples, subject: Contender, rivals: Sequence[Contender],
                  limit: float) -> Target:
    """Compares `subject` with whichever rival has the lowest figure."""
    best = best_rival(samples, subject, rivals)
    if best is None or subject.name not in samples:
        return Target(claim)
    ratio = samples.ratio(subject.name, best.name)
    return Target(claim, f"{ratio:.3f}x {best.name}",
                  ratio <= limit if _all_ran(samples, rivals) else None)


def speedup_at_least(claim: str, times: Samples, subject: Contender, rivals: Sequence[Contender],
                     limit: float) -> Target:
    """Compares `subject` with the fastest rival."""
    best = best_rival(times, subject, rivals)
    if best is None or subject.name not in times:
        return Target(claim)
    speedup = times.ratio(best.name, subject.name)
    return Target(claim, f"{speedup:.2f}x {best.name}",
                  speedup >= limit if _all_ran(times, rivals) else None)


def growth_at_most(claim: str, before: Samples, after: Samples, subject: Contender,
                   limit: float) -> Target:
    """Compares `subject` with itself, in two cases that were measured in the same rounds."""
    if subject.name not in before:
        return Target(claim)
    paired = Samples([{"before": first[subject.name], "after": second[subject.name]}
                      for first, second in zip(before.rounds, after.rounds)])
    ratio = paired.ratio("after", "before")
    return Target(claim, f"{ratio:.2f}x", ratio <= limit)


def ratio_at_least(claim: str, samples: Samples, higher: Contender, lower: Contender,
                   limit: float) -> Target:
    if higher.name not in samples or lower.name not in samples:
        return Target(claim)
    ratio = samples.ratio(higher.name, lower.name)
    return Target(claim, f"{ratio:.2f}x", ratio >= limit)


def figure_at_most(claim: str, samples: Samples, subject: Contender, limit: float,
                   unit: str) -> Target:
    if subject.name not in samples:
        return Target(claim)
    figure = samples.median(subject.name)
    return Target(claim, f"{figure:,.0f} {unit}", figure <= limit)
