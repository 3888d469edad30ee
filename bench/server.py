"""What HTTP adds to a verse, and how the server bears a crowd: server.py MODEL TEST.tsv

Every answer is checked against the same model's in Python.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from rig import TARGMAN

from targman import Translator
from targman.corpus.table import read_corpus
from targman.eval.tables import Table


class Server(NamedTuple):
    pid: int
    port: int
    pair: dict[str, str]

    def connect(self) -> closing[HTTPConnection]:
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=120))

    def ask(self, connection: HTTPConnection, lines: list[str]) -> list[str] | int:
        """The translations, or the status of a refusal."""
        body = json.dumps({"q": lines, **self.pair}).encode()
        connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        return json.loads(response.read()).get("translatedText", response.status)

    def megabytes(self) -> float:
        """Its own memory. Pages of the mapped model belong to the system's file cache."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("RssAnon:")[2].split()[0]) / 1024


@contextmanager
def serving(model: Path, translator: Translator) -> Iterator[Server]:
    command = [sys.executable, *TARGMAN, "serve", "-m", str(model), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = urlsplit(process.stdout.readline().strip()).port or sys.exit("no server")
            pair = {"source": translator.source, "target": translator.target}
            yield Server(process.pid, port, pair)
        finally:
            process.terminate()


def latency(server: Server, translator: Translator, expected: dict[str, str]) -> Table:
    """Each verse goes each way in turn, so that all three meet the same conditions."""

    def reconnecting(lines: list[str]) -> list[str] | int:
        with server.connect() as connection:
            return server.ask(connection, lines)

    with server.connect() as kept:
        ways: dict[str, Callable[[list[str]], object]] = {
            "Python": translator.translate,
            "HTTP, connection kept": lambda lines: server.ask(kept, lines),
            "HTTP, new connection": reconnecting,
        }
        times: dict[str, list[float]] = {way: [] for way in ways}
        for number, (line, translation) in enumerate(expected.items()):
            for way in random.Random(number).sample(list(ways), len(ways)):
                start = time.perf_counter()
                answer = ways[way]([line])
                times[way].append(1000 * (time.perf_counter() - start))
                assert answer == [translation], (way, line)
    summaries = (statistics.median, statistics.mean, lambda t: statistics.quantiles(t, n=20)[-1])
    rows = [[way, *(f"{of(ms):.1f}" for of in summaries)] for way, ms in times.items()]
    return Table(("One verse", "Median ms", "Mean ms", "95th percentile ms"), rows)


def crowd(server: Server, expected: dict[str, str], clients: int, seconds: float) -> Table:
    """Each client asks for one to three random verses, again and again."""
    lines, end = list(expected), time.monotonic() + seconds

    def client(seed: int) -> Counter[str]:
        rng, counts = random.Random(seed), Counter[str]()
        with server.connect() as connection:
            while time.monotonic() < end:
                asked = rng.sample(lines, rng.randint(1, 3))
                try:
                    answer = server.ask(connection, asked)
                except (OSError, HTTPException):
                    return counts + Counter(lost=1)
                right = answer == [expected[line] for line in asked]
                counts["right" if right else "busy" if answer == 429 else "wrong"] += 1
                counts["verses"] += len(asked) * right
        return counts

    start, memory = time.monotonic(), []
    with ThreadPoolExecutor(clients) as pool:
        results = pool.map(client, range(clients))
        for _ in range(6):
            time.sleep(seconds / 6)
            memory.append(f"{server.megabytes():.0f}")
        total = sum(results, Counter[str]())
    rows = [
        ("Right answers", f"{total['right']:,}"),
        ("Wrong or swapped, lost, busy", f"{total['wrong']}, {total['lost']}, {total['busy']}"),
        ("Verses a second", f"{total['verses'] / (time.monotonic() - start):.0f}"),
        (f"Server's MB, every {seconds / 6:.0f} s", ", ".join(memory)),
    ]
    return Table((f"{clients} clients for {seconds:.0f} s", "Result"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--verses", type=int, default=300)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    translator = Translator.load(options.model)
    texts, *_ = read_corpus(options.test).texts(translator.source).values()
    lines = random.Random(0).sample(texts, min(options.verses, len(texts)))
    expected = dict(zip(lines, translator.translate(lines), strict=True))
    with serving(options.model, translator) as server:
        print(latency(server, translator, expected).render("markdown"), end="\n\n", flush=True)
        print(crowd(server, expected, options.clients, options.seconds).render("markdown"))


if __name__ == "__main__":
    main()
