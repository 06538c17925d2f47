"""The contents of a file in conf/ocr/."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from pkgutil import resolve_name
from typing import Annotated, Any

import msgspec

from trynext.errors import InputError
from trynext.settings.section import Section

Count = Annotated[int, msgspec.Meta(ge=1)]
Width = Annotated[int, msgspec.Meta(ge=4, le=1024)]
Depth = Annotated[int, msgspec.Meta(ge=0, le=32)]
Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
Weight = Annotated[float, msgspec.Meta(ge=0)]
STAGES = ("detection", "segmentation", "classification")


class CurveOptions(Section, frozen=True):
    scenes: tuple[Count, ...] = ()
    classification: dict[str, Any] = msgspec.field(default_factory=dict)  # what differs from the real stage


class OcrOptions(Section, frozen=True):
    scenes: Annotated[int, msgspec.Meta(ge=1, le=100_000)]
    held_out_scenes: Annotated[int, msgspec.Meta(ge=2, le=10_000)]
    detection: dict[str, Any]
    segmentation: dict[str, Any]
    classification: dict[str, Any]
    curve: CurveOptions = CurveOptions()

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "OcrOptions":
        try:
            return msgspec.convert(values, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"The ocr settings are wrong: {error}. See conf/ocr/quick.yaml.") from None

    def trainer(self, stage: str, changes: Mapping[str, Any] | None = None) -> Callable[..., Any]:
        """The function of (corpus, seed) that makes the stage, once its options are found to suit it."""
        options = {**getattr(self, stage), **(changes or {})}
        target = str(options.pop("_target_", ""))
        try:
            function = resolve_name(target)
            signature = inspect.signature(function)
            signature.bind("corpus", "seed", **options)
        except (ImportError, AttributeError, ValueError, TypeError) as error:
            raise InputError(
                f"ocr.{stage} cannot use {target!r}: {error}. _target_ names a function of (corpus, seed)"
                " that takes the other keys."
            ) from None
        for key in options.keys() & signature.parameters.keys() if target.startswith("trynext.") else ():
            try:
                msgspec.convert(options[key], signature.parameters[key].annotation)
            except msgspec.ValidationError as error:
                raise InputError(f"ocr.{stage}.{key} is {options[key]!r}. {error}.") from None
        return partial(function, **options)

    def check(self) -> None:
        for stage in STAGES:
            self.trainer(stage)
        if self.curve.scenes:
            self.trainer("classification", self.curve.classification)
