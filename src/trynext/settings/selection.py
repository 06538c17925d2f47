"""The grid that model selection searches."""

from typing import Annotated, Literal

from msgspec import Meta

from trynext.settings.section import Section, about

Count = Annotated[int, Meta(ge=1)]
Penalty = Annotated[float, Meta(ge=0)]
Probability = Annotated[float, Meta(gt=0, lt=1)]

DEGREES = (1, 2, 3)
LAMBDAS = (0.0, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)


class SelectSettings(Section, frozen=True):
    degrees: Annotated[
        tuple[Count, ...], about("Polynomial degrees; [] is 1 to 3, less any that are slow.")
    ] = ()
    lambdas: Annotated[
        tuple[Penalty, ...], about("The penalty is lambda/2m times the sum of squares.", min_length=1)
    ] = LAMBDAS
    clusters: Annotated[tuple[Count, ...], about("Values of K.", min_length=1)] = tuple(range(2, 13))
    threshold: Annotated[Literal["auto", "f1"] | Probability, about("auto, f1 or a probability.")] = "auto"
    target: Annotated[
        Literal["auto", "raw", "log"], about("Fit the target or its log; auto tries both under model=auto.")
    ] = "auto"
    blend: Annotated[bool, about("Whether model=auto may choose a weighted blend of its finalists.")] = True
    effort: Annotated[float, about("Multiplies the work that model=auto may do.", gt=0)] = 1.0
    widen: Annotated[bool, about("Whether to extend a grid whose best value is at its edge.")] = True
    refit: Annotated[bool, about("Supervised and ratings: fit the saved model again on all rows.")] = False
    drop_suspects: Annotated[
        bool, about("Leave rows whose labels look wrong out of training; they are still scored.")
    ] = False

    @property
    def degrees_to_try(self) -> tuple[int, ...]:
        return self.degrees or DEGREES
