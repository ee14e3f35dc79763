"""Replies over HTTP, from one client to an overload: python -m tests.benchmarks.server_speed [WORKSPACE]"""

import http.client
import json
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import numpy as np

from dialogkit import Corpus
from tests.benchmarks.common import print_table, scripts_workspace

REQUESTS = 512


def talk(port, lines):
    """The status and the seconds of each request, sent one after another on one connection."""
    results = []
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for line in lines:
            body = json.dumps({"messages": [{"role": "user", "content": line}]}).encode()
            started = time.perf_counter()
            connection.request("POST", "/v1/chat/completions", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            response.read()
            results.append((response.status, time.perf_counter() - started))
    return results


def load(port, lines, clients):
    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        talks = list(pool.map(partial(talk, port), [lines[client::clients] for client in range(clients)]))
    elapsed = time.perf_counter() - started
    status, seconds = np.concatenate(talks).T
    answered, refused = 1000 * seconds[status == 200], 1000 * seconds[status == 503]
    return [
        clients,
        f"{len(answered) / elapsed:.0f}",
        *(f"{time:.1f} ms" for time in np.percentile(answered, [50, 95])),
        f"{len(refused)}, in {np.median(refused):.0f} ms" if len(refused) else 0,
        len(status) - len(answered) - len(refused),
    ]


def main(workspace):
    corpus = Corpus(workspace)
    drawn = np.random.default_rng(0).integers(len(corpus), size=(4, REQUESTS))
    warm_up, *batches = ([corpus.pair(number).query for number in numbers] for numbers in drawn)
    command = [sys.executable, "-m", "dialogkit", "serve", "--port", "0", "-w", workspace]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r":(\d+)", server.stdout.readline())[1])
            talk(port, warm_up[:20])
            rows = [load(port, lines, clients) for lines, clients in zip(batches, (1, 32, 128), strict=True)]
        finally:
            server.send_signal(signal.SIGINT)
    header = [
        f"Clients, {len(corpus):,} pairs",
        "Replies a second",
        "Median",
        "95th percentile",
        "Refused",
        "Failed",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else scripts_workspace())
