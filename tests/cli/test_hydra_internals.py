from hydra.core.config_store import ConfigStore
from hydra.core.utils import setup_globals
from hydra.experimental.callback import Callback
from omegaconf import OmegaConf

from daframe.config.hydra_internals import context_of, separate_state


class Listening(Callback):
    def on_job_start(self, config, **_):
        config.heard = True


def test_the_callers_configs_and_resolvers_are_hidden_and_come_back():
    with separate_state():  # Keeps this test's own changes from the other tests.
        theirs = ConfigStore.instance()
        theirs.store("config", {"x": 1})
        OmegaConf.register_new_resolver("now", lambda pattern: "their time", replace=True)
        with separate_state():
            assert "config.yaml" not in ConfigStore.instance().repo and "hydra" in ConfigStore.instance().repo
            setup_globals()
            assert OmegaConf.create({"t": "${now:%Y}"}).t.isdigit()
        assert ConfigStore.instance() is theirs and "config.yaml" in theirs.repo
        assert OmegaConf.create({"t": "${now:%Y}"}).t == "their time"


def test_a_configs_callbacks_reach_the_launcher():
    master = OmegaConf.create(
        {"hydra": {"callbacks": {"mine": {"_target_": Listening}}}}, flags={"allow_objects": True}
    )
    context_of(None, master).callbacks.on_job_start(master, task_function=print)
    assert master.heard
