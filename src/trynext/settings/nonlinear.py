"""Networks, support vector machines and boosted trees."""

from typing import Annotated, Literal

from msgspec import Meta

from trynext.settings.section import Section, about

MOST_LEAVES = 4096

Units = Annotated[int, Meta(ge=1)]
Leaves = Annotated[int, Meta(ge=2, le=MOST_LEAVES)]
Positive = Annotated[float, Meta(gt=0)]
Kernel = Literal["linear", "gaussian", "polynomial"]


class NetworkSettings(Section, frozen=True):
    hidden: Annotated[tuple[Units, ...], about("Units in each hidden layer; [] suits them to the task.")] = ()
    form: Annotated[
        Literal["fast", "course"], about("fast: ReLU, Adam, early stopping. course: sigmoid units, L-BFGS.")
    ] = "fast"
    passes: Annotated[int, about("The most passes over the training rows.", ge=1)] = 200
    rate: Annotated[float, about("Adam's step size.", gt=0)] = 0.005


class SvmSettings(Section, frozen=True):
    kernel: Annotated[
        Literal["auto", "linear", "gaussian", "polynomial"],
        about("auto is gaussian where the numbers of rows and features allow it, else linear."),
    ] = "auto"
    C: Annotated[tuple[Positive, ...], about("Costs of a margin violation.", min_length=1)] = (0.3, 3.0, 30.0)
    sigmas: Annotated[
        tuple[Positive, ...], about("Gaussian widths, on scaled features; [] takes them from the data.")
    ] = ()
    degrees: Annotated[tuple[Units, ...], about("Degrees of the polynomial kernel.", min_length=1)] = (2, 3)


class TreesSettings(Section, frozen=True):
    leaves: Annotated[tuple[Leaves, ...], about("Leaves in a tree; [] suits them to the rows.")] = ()
    rate: Annotated[Positive | None, about("The learning rate; null suits it to the rows.")] = None
    rounds: Annotated[int, about("The most rounds; early stopping chooses how many.", ge=1)] = 1000
