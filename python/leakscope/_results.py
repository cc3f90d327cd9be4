"""Results. They hold plain data, so they outlive their model and can be pickled."""

import base64
import copy
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd

from ._errors import UsageError
from ._server import draw

Floats: TypeAlias = npt.NDArray[np.float32]

Verdict: TypeAlias = Literal["leaked", "not_leaked", "unknown"]

FINAL = "f_final"


def _by_pass(logits: dict[str, Any]) -> dict[str, Any]:
    """The command line's fields under the names of their passes."""
    named = {"baseline": logits.get("baseline")}
    named |= {f"f_{image}": own for image, own in enumerate(logits.get("focused", []), 1)}
    named |= {
        "f_noise": logits.get("noise"),
        **logits.get("passes", {}),
        FINAL: logits.get("final"),
    }
    return {name: own for name, own in named.items() if own is not None}


def _words(trace: dict[str, Any]) -> pd.DataFrame:
    # A token of white space alone counts as a word without text.
    words = [word for word in trace["words"] if word["text"]]
    table = pd.DataFrame(words, columns=["text", "source", "loss", "leaked"])
    return table.rename(columns={"text": "word"}).astype({"source": "Int64", "leaked": bool})


@dataclass(frozen=True, repr=False, eq=False)
class _Drawn:
    data: dict[str, Any]
    """The command line's JSON."""
    svg: str | None
    """The figure that a notebook shows."""

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Writes the figure as PDF, PNG or SVG, by the extension of `path`.

        It replaces only an unchanged file of leakscope's, or any with `force`.
        """
        if self.svg is None:
            raise UsageError("this result has no figure; open the model with figures=True")
        draw(self.svg, Path(path).expanduser().absolute(), force)

    def _repr_svg_(self) -> str | None:
        return self.svg


class _Judged(_Drawn):
    @property
    def finding(self) -> str:
        """The verdict in words, with what was not judged."""
        return str(self.data["finding"]["sentence"])

    @property
    def verdict(self) -> Verdict:
        """It is "not_leaked" only if every word was tested and passed."""
        verdict: Verdict = self.data["finding"]["verdict"]
        return verdict


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(_Judged):
    """The baseline's answer beside the method's. Steps are those of the method's answer."""

    passes: list[str]
    full_logits: Floats | None = None
    """`[steps, passes, vocabulary]`, if `compare` was asked for them."""

    @property
    def baseline(self) -> str:
        return str(self.data["baseline"]["text"])

    @property
    def answer(self) -> str:
        """The method's."""
        return str(self.data["focus"]["text"])

    @property
    def token_ids(self) -> list[int]:
        return list(self.data["focus"]["token_ids"])

    @property
    def candidates(self) -> npt.NDArray[np.int64]:
        """`[steps, top]` token ids, best first by `f_final`; -1 where a cut-off left fewer."""
        return self._of_candidates(lambda candidate: candidate["id"], -1, np.int64)

    @property
    def logits(self) -> Floats:
        """`[steps, passes, top]`, of `candidates`; NaN where there is none."""
        return np.stack([self._logits_in(name) for name in self.passes], axis=1)

    @property
    def final_logits(self) -> Floats:
        """`[steps, top]`"""
        return self._logits_in(FINAL)

    def _logits_in(self, name: str) -> Floats:
        return self._of_candidates(lambda own: _by_pass(own)[name], np.nan, np.float32)

    def _of_candidates(self, value: Any, padding: float, dtype: Any) -> Any:
        rows = [[value(own) for own in step["candidates"]] for step in self.data["steps"]]
        width = max(map(len, rows))
        return np.array([row + [padding] * (width - len(row)) for row in rows], dtype)

    def table(self) -> pd.DataFrame:
        """A row for each step (from 1) and candidate, with its logit in each pass."""
        return pd.DataFrame(
            {
                "step": number,
                "token_id": candidate["id"],
                "token": candidate["text"],
                "chosen": candidate["id"] == step["token_id"],
                **{name: _by_pass(candidate)[name] for name in [*self.passes, FINAL]},
            }
            for number, step in enumerate(self.data["steps"], 1)
            for candidate in step["candidates"]
        )

    def words(self) -> pd.DataFrame:
        """Each word of both answers, with its source image (from 1) and its loss in nats."""
        sides = {"baseline": "baseline", "method": "focus"}
        tables = {side: _words(self.data["traces"][field]) for side, field in sides.items()}
        return pd.concat(tables, names=["answer"]).reset_index("answer").reset_index(drop=True)

    def __repr__(self) -> str:
        return f"Comparison(baseline={self.baseline!r}, answer={self.answer!r})"


class Check(_Judged):
    """One answer with its verdict, and what the asked image gets alone."""

    @property
    def answer(self) -> str:
        return str(self.data["answer"])

    @property
    def alone(self) -> str | None:
        """None if the asked image is unknown, or if the question needs every image at once."""
        alone: str | None = self.data["alone"]
        return alone

    @property
    def asked(self) -> list[int]:
        """From 1; empty if unknown."""
        return list(self.data["asked"])

    def words(self) -> pd.DataFrame:
        """Each word, with its source image (from 1) and whether it leaked."""
        return _words(self.data)

    def parts(self) -> pd.DataFrame:
        """Each part of an answer about several images, with those that it is about and draws on."""
        columns = ["text", "images", "draws_on", "tested", "leaked"]
        return pd.DataFrame(self.data["parts"], columns=columns)

    def __repr__(self) -> str:
        return f"Check(verdict={self.verdict!r}, answer={self.answer!r}, alone={self.alone!r})"


class Audit(_Drawn):
    """How often a model leaks, on questions with planted facts."""

    @property
    def finding(self) -> str:
        return str(self.data["finding"])

    def scores(self, by: Literal["images", "place", "kind"] | None = None) -> pd.DataFrame:
        """Each method's scores in percent, with their 95% intervals: in all, or `by` a group."""
        groups = {"all": self.data["methods"]} if by is None else self.data[f"by_{by}"]
        rows = [
            [group, method, score, figure["value"], *figure["interval"], figure["n"]]
            for group, methods in groups.items()
            for method, figures in methods.items()
            for score in ("right_alone", "right", "leaked", "lost", "leaked_of_readable")
            if (figure := figures[score])
        ]
        return pd.DataFrame(rows, columns=["group", "method", "score", "value", "low", "high", "n"])

    def __repr__(self) -> str:
        return f"Audit({self.finding!r})"


class Probe(_Drawn):
    """The leak share L and the leakage score C of two images, in points."""

    @property
    def leak(self) -> float | None:
        """The baseline's L; None if the captions do not tell the images apart."""
        share: float | None = self.data["leak"]["share"]
        return share

    @property
    def leak_method(self) -> float | None:
        share: float | None = self.data["leak_method"]["share"]
        return share

    @property
    def c(self) -> float:
        return float(self.data["c"])

    @property
    def c_method(self) -> float:
        return float(self.data["c_focus"])

    @property
    def warnings(self) -> list[str]:
        """Why C should not be trusted here, if it should not."""
        return list(self.data["warnings"])

    def table(self) -> pd.DataFrame:
        """A row for each question (from 1) and letter, with its logit in each pass."""
        return pd.DataFrame(
            {
                "question": number,
                "image": question["image"],
                "together": question["together"],
                "letter": "ABC"[place],
                "option": option,
                **{name: own[place] for name, own in _by_pass(question["logits"]).items()},
            }
            for number, question in enumerate(self.data["questions"], 1)
            for place, option in enumerate(question["order"])
        )

    def __repr__(self) -> str:
        figures = [
            f"{name}={getattr(self, name)}" for name in ("leak", "leak_method", "c", "c_method")
        ]
        return f"Probe({', '.join(figures)}, warnings={self.warnings})"


class Trace(_Judged):
    """Where the words of one reply come from, and by what route."""

    @property
    def reply(self) -> str:
        return str(self.data["reply"])

    def words(self) -> pd.DataFrame:
        """Each word, with its source image (from 1) and its loss in nats."""
        return _words(self.data)

    def table(self) -> pd.DataFrame:
        """A row for each knockout and step (from 1), with the change of its log-probability."""
        return pd.DataFrame(
            {
                "image": knockout["image"],
                "into": knockout["into"],
                "first_layer": knockout["layers"][0],
                "last_layer": knockout["layers"][1],
                "step": place + 1,
                "token": self.data["tokens"][place]["text"],
                "change": change,
            }
            for knockout in self.data["knockouts"] + self.data["more_knockouts"]
            for place, change in enumerate(knockout["change"])
        )

    def _head_map(self) -> dict[str, Any]:
        if "heads" not in self.data:
            raise UsageError("this trace has no map of heads; trace again with heads=True")
        return dict(self.data["heads"])

    def heads(self) -> pd.DataFrame:
        """Layers by heads: the change of the word's log-probability when one loses its image."""
        return pd.DataFrame(self._head_map()["change"]).rename_axis(index="layer", columns="head")

    @property
    def strongest_heads(self) -> list[str]:
        """Up to ten names such as "21.8", from the head whose cut costs the word most."""
        return list(self._head_map()["strongest"])

    def recipe(self, heads: Iterable[str | tuple[int, int]] | None = None) -> dict[str, Any]:
        """A recipe that cuts `heads`, or else the strongest, for `compare` or `audit`."""
        recipe: dict[str, Any] | None = copy.deepcopy(self._head_map()["recipe"])
        if recipe is None:
            raise UsageError("no head's cut costs this word anything; trace another word")
        if heads is not None:
            named = [heads] if isinstance(heads, str) else list(heads)
            recipe["name"] = "chosen heads cut"
            recipe["pass"][0]["edit"][0]["heads"] = named
        return recipe

    def __repr__(self) -> str:
        return f"Trace(reply={self.reply!r}, finding={self.finding!r})"


@dataclass(frozen=True)
class Reply:
    text: str
    token_ids: list[int]


@dataclass(frozen=True, eq=False)
class Step:
    """The whole vocabulary's logits for the next token."""

    reply: Reply
    """So far."""
    logits: dict[str, Floats]
    """By pass, such as "baseline", "f_1" and "f_noise"."""
    final: Floats
    """The method's sum of them; -inf under a cut-off."""
    stop_ids: frozenset[int]
    """The tokens that end a reply."""


def step_of(report: dict[str, Any], prefix: list[int]) -> Step:
    values = np.frombuffer(base64.b64decode(report["rows"]), "<f4").astype(np.float32)
    *rows, final = values.reshape(len(report["passes"]) + 1, -1)
    logits = dict(zip(report["passes"], rows, strict=True))
    return Step(Reply(report["text"], list(prefix)), logits, final, frozenset(report["stop"]))
