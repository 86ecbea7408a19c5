"""The fixtures of every test folder. Each pytest worker has one emulator; each test has its own proxy and home."""

import signal
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.aws import Aws
from support.ec2 import Network
from support.emr import Clusters
from support.emr_serverless import Applications
from support.emulator import Emulator
from support.proxy import Proxy
from support.sealed import Endpoint, seal_this_process
from support.settle import Settle

seal_this_process()

# Under nohup every child would inherit an ignored SIGHUP. A handler is not inherited, and keeps the tests running.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)


@pytest.fixture(scope="session")
def running_emulator(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Emulator]:
    with Emulator(tmp_path_factory.mktemp("emulator")) as emulator:
        yield emulator


@pytest.fixture
def emulator(running_emulator: Emulator) -> Emulator:
    running_emulator.reset()
    return running_emulator


@pytest.fixture
def upstream(emulator: Emulator) -> Endpoint:
    """The server behind `proxy` and `aws`. Override it to test against another."""
    return emulator.endpoint


@pytest.fixture
def proxy(upstream: Endpoint) -> Iterator[Proxy]:
    with Proxy(upstream) as proxy:
        yield proxy


@pytest.fixture
def aws(upstream: Endpoint) -> Aws:
    return Aws(upstream)


@pytest.fixture
def settle(proxy: Proxy, tmp_path: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Settle]:
    runner = Settle(proxy.endpoint, home=tmp_path_factory.mktemp("home"), folder=tmp_path)
    yield runner
    runner.close()


@pytest.fixture
def clusters(emulator: Emulator) -> Clusters:
    """EMR clusters that end by the next call, unless the test sets another time."""
    emulator.configure(emr_termination_seconds=0)
    return Clusters(emulator)


@pytest.fixture
def applications(emulator: Emulator) -> Applications:
    """EMR Serverless applications. Stops and cancellations end by the next call, unless the test sets other times."""
    emulator.configure(serverless_stop_seconds=0, serverless_cancel_seconds=0)
    return Applications(emulator)


@pytest.fixture
def network(emulator: Emulator, aws: Aws) -> Network:
    """A place to launch into, where instances start and end by the next call unless the test sets other times."""
    emulator.configure(ec2_pending_seconds=0, ec2_shutdown_seconds=0)
    return Network(aws)
