import threading
from contextlib import contextmanager

import httpx
import pytest
import toy_corpus

from targman.experiment import engines
from targman.web import server
from targman.web.models import Shelf

COPTIC = "ⲣⲣⲟ ⲏⲓ ⲟⲉⲓⲕ ⲙⲟⲟⲩ ⲡⲟⲗⲓⲥ ϫⲱⲱⲙⲉ ⲏⲣⲡ ⲑⲁⲗⲁⲥⲥⲁ ⲥⲱϣⲉ ⲛⲟⲩⲃ ⲛⲉϩ ⲟⲩⲏⲏⲃ"


@pytest.fixture(scope="session")
def folders(cli, tmp_path_factory):
    """Toy models: `phrases` and `neural` for en-syr, `french` for fr-syr, `coptic` for cop-fr."""
    folder = tmp_path_factory.mktemp("web")
    (folder / "toy.toml").write_text(toy_corpus.RECIPE)
    coptic = dict(zip((word for word, *_ in toy_corpus.WORDS), COPTIC.split(), strict=True))
    header, *rows = toy_corpus.corpus_text(400).splitlines()
    rows = [
        row
        + "\t"
        + " ".join(coptic[word] for word in row.split("\t")[1].lower().strip(".").split())
        for row in rows
    ]
    (folder / "corpus.tsv").write_text("\n".join([f"{header}\tcop", *rows]), encoding="utf-8")
    models = {
        "phrases": "--src en --tgt syr",
        "neural": "--src en --tgt syr --set settings.neural=true",
        "french": "--src fr --tgt syr",
        "coptic": "--src cop --tgt fr --set source.romanize=false",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(engines.ENGINES, "toy", engines.Entry("toy_engine", "toy"))
        for name, options in models.items():
            data = ["--train", folder / "corpus.tsv", "-o", folder / name]
            result = cli("train", folder / "toy.toml", *options.split(), *data)
            assert result.exit_code == 0, result.output
    return {name: folder / name for name in models}


@pytest.fixture(scope="module", autouse=True)
def toy():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(engines.ENGINES, "toy", engines.Entry("toy_engine", "toy"))
        yield


@pytest.fixture(scope="session")
def serving():
    """A context manager: a real server for a shelf on a free loopback port, and its client."""

    @contextmanager
    def run(shelf, hosts=(), origins=()):
        with server.listen("127.0.0.1", 0) as listener:
            address = server.address(listener)
            running = server.create_server(shelf, server.allowing(hosts, origins))
            thread = threading.Thread(target=running.run, args=([listener],))
            thread.start()
            try:
                with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                    yield client
            finally:
                running.should_exit = True
                thread.join()

    return run


@pytest.fixture(scope="module")
def shelf(folders, toy):
    return Shelf.load(list(folders.values()))


@pytest.fixture(scope="module")
def client(serving, shelf):
    with serving(shelf) as client:
        yield client
