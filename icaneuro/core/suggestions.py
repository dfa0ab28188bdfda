"""Labels suggested by a component's features. Removing a network costs more than keeping noise."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from icaneuro.core.features import BOLD_LIMIT_HZ

# A feature at its limit makes a component noise; at this fraction of it, no longer plain signal.
DOUBT = 0.7
TASK_LOCKED = 0.5


@dataclass(frozen=True)
class Suggestion:
    label: str  # signal, noise or unknown
    kind: str  # of noise, in FIX's words
    reason: str


@dataclass(frozen=True)
class Sign:
    """Evidence of one kind of noise."""

    strength: float  # 1 at the limit, and NaN if a feature is missing
    kind: str
    text: str
    suffices: bool = True


def suggest(
    features: Mapping[str, float], chance: Mapping[str, float], volumes: int, reliable: bool
) -> Suggestion:
    """`chance` holds, for each fraction of a map in a region, the region's share of the mask."""
    signs = [sign for sign in _signs(features, chance, volumes) if sign.strength >= DOUBT]
    decisive = [sign for sign in signs if sign.suffices and sign.strength >= 1]
    task = features["task_correlation"]
    if signs and task >= TASK_LOCKED:
        reason = f"it follows the task (r = {task:.2f}), though {signs[0].text}"
        return Suggestion("unknown", "", _sentence(reason))
    if decisive:
        reason = "; ".join(sign.text for sign in decisive)
        return Suggestion("noise", decisive[0].kind, _sentence(reason))
    if signs:
        return Suggestion("unknown", "", _sentence(f"{signs[0].text}, too little to call it noise"))
    if reliable:
        return Suggestion("signal", "", "It is reliable, and no feature points to an artefact.")
    return Suggestion("unknown", "", "No feature points to an artefact, but it is not reliable.")


def _signs(
    features: Mapping[str, float], chance: Mapping[str, float], volumes: int
) -> Iterator[Sign]:
    """The most specific first, because the first that suffices gives the kind."""

    def beyond_chance(name: str) -> float:
        """0 for a map spread evenly over the mask, and 1 for one wholly in the region."""
        return (features[name] - chance[name]) / (1 - chance[name])

    shift, motion = features["shift_correlation"], features["motion_correlation"]
    yield Sign(shift / 0.4, "Movement", f"its map is what moving the head leaves (r = {shift:.2f})")
    # Cortex lies at the edge, and people move with a task, so neither of these suffices alone.
    # In short runs, chance alone gives large correlations and large single volumes.
    moves, on_edge = motion / max(0.5, 5 / volumes**0.5), beyond_chance("edge_fraction") / 0.3
    follows = f"it follows head motion (r = {motion:.2f})"
    lies = f"{features['edge_fraction']:.0%} of its map is on the brain's edge"
    if moves >= DOUBT and on_edge >= DOUBT:
        yield Sign(min(moves, on_edge), "Movement", f"{follows} and {lies}")
    yield Sign(moves * DOUBT, "Movement", follows, suffices=False)
    yield Sign(on_edge * DOUBT / 2, "Movement", lies, suffices=False)
    spike = features["spike"]
    kind = "Movement" if moves >= 1 else "MRI"
    yield Sign(spike / max(0.3, 20 / volumes), kind, f"spikes hold {spike:.0%} of its variance")
    for name, place in (("csf_fraction", "CSF"), ("ventricle_fraction", "deep, bright voxels")):
        text = f"{features[name]:.0%} of its map is in {place}"
        yield Sign(beyond_chance(name) / 0.3, "Cardiac", text)
    # A limit in Hz means the same at every repetition time; one relative to Nyquist does not.
    fast = features["fast_fraction"]
    text = f"{fast:.0%} of its power is above {BOLD_LIMIT_HZ} Hz, too fast for the BOLD response"
    yield Sign(fast / 0.5, "Unclassified noise", text)


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
