"""Hydra's multirun for given overrides, through its plugin interface: `hydra.main` reads only sys.argv."""

from collections.abc import Callable, Sequence
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from trynext.pipeline.hydra.composition import CONFIG_NAME

# Where the Optuna, Nevergrad and Ax sweepers keep their direction, and the value that maximises.
_MAXIMISING = {"direction": "maximize", "optim.maximize": True, "ax_config.experiment.minimize": False}


class _Callbacks:
    """Passes each event to every one of `hydra.callbacks`."""

    def __init__(self, config: DictConfig) -> None:
        self.callbacks = [instantiate(callback) for callback in config.hydra.callbacks.values()]

    def notify(self, event: str, **details: Any) -> None:
        for callback in self.callbacks[:: -1 if event.endswith("_end") else 1]:
            getattr(callback, event)(**details)

    def on_job_start(self, **details: Any) -> None:
        self.notify("on_job_start", **details)

    def on_job_end(self, **details: Any) -> None:
        self.notify("on_job_end", **details)


def maximises(sweeper: DictConfig) -> bool:
    values = ((OmegaConf.select(sweeper, key), wanted) for key, wanted in _MAXIMISING.items())
    return any(getattr(value, "name", value) == wanted for value, wanted in values)  # Optuna's is an enum


def sweep_config(overrides: Sequence[str]) -> DictConfig:
    """What the jobs share. This and `multirun` need Hydra to be initialised."""
    loader = GlobalHydra.instance().config_loader()
    return loader.load_configuration(CONFIG_NAME, [*overrides, "hydra.mode=MULTIRUN"], RunMode.MULTIRUN)


def multirun(config: DictConfig, job: Callable[[DictConfig], float]) -> None:
    callbacks = _Callbacks(config)
    callbacks.notify("on_multirun_start", config=config, config_name=CONFIG_NAME)
    context = HydraContext(GlobalHydra.instance().config_loader(), callbacks)  # type: ignore[arg-type]
    sweeper = Plugins.instance().instantiate_sweeper(config=config, hydra_context=context, task_function=job)
    sweeper.sweep(OmegaConf.to_container(config.hydra.overrides.task))  # type: ignore[arg-type]
    callbacks.notify("on_multirun_end", config=config, config_name=CONFIG_NAME)
