"""A run's settings, and the weight that they give each pass."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    detail: str = "low"
    method: str = "focus"
    target: int | None = None
    mask: str = "paper"
    noise: str = "uniform"
    strength: float = 1.0
    alpha: float = 0.4
    seed: int = 0

    @property
    def diffusion(self) -> bool:
        return self.method == "vcd" or self.noise == "diffusion"

    def weights(self, count: int) -> list[float]:
        """For the passes in order: baseline, focused 1 to `count`, noise."""
        if self.method == "baseline":
            return [1.0, *[0.0] * count, 0.0]
        if self.method == "vcd":
            return [1 + self.alpha, *[0.0] * count, -self.alpha]
        shares = [float(self.target in (None, k + 1)) for k in range(count)]
        return [0.0, *shares, -self.alpha * sum(shares)]


def passes[T](clean: list[T], masked: list[T], noise: list[T]) -> list[list[T]]:
    """The images of each pass."""
    focused = [[*masked[:k], clean[k], *masked[k + 1 :]] for k in range(len(clean))]
    return [clean, *focused, noise]
