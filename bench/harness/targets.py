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


def ratio_at_most(claim: str, samples: Samples, subject: Contender, rivals: Sequence[Contender],
                  limit: float) -> Target:
    """Compares `subject` with whichever rival has the lowest figure."""
    ratios = {rival.name: samples.ratio(subject.name, rival.name)
              for rival in rivals if rival.name in samples and subject.name in samples}
    if not ratios:
        return Target(claim)
    best = max(ratios, key=ratios.__getitem__)
    met = ratios[best] <= limit if len(ratios) == len(rivals) else None
    return Target(claim, f"{ratios[best]:.3f}x {best}", met)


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
