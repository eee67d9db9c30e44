"""Plays the graph on Robox for an hour at a real arm's pace, and prints its memory and step time every ten minutes."""

import argparse
import re
import signal
import subprocess
import tempfile
import time

import psutil
from learning import MICO

ROWS = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    period = 60 * parser.parse_args().minutes / ROWS
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", buffering=1) as params:
        params.write("/**/backend: {ros__parameters: {real_time: true}}\n")
        words = ["run", "--backend", "robox", "--episodes", "100000", "--params", params.name]
        with subprocess.Popen([*MICO, *words], stderr=subprocess.PIPE, text=True) as graph:
            episodes = (int(found[1]) for line in graph.stderr if (found := re.search(r"(\d+) steps$", line)))
            next(episodes)  # which holds the start
            nodes = psutil.Process(graph.pid).children()
            print("row,steps,memory_mb,wall_ms_a_step,cpu_ms_a_step", flush=True)
            for row in range(ROWS):
                started, steps, cpu = time.monotonic(), 0, -sum(sum(node.cpu_times()[:2]) for node in nodes)
                while time.monotonic() - started < period:
                    steps += next(episodes)
                wall, cpu = time.monotonic() - started, cpu + sum(sum(node.cpu_times()[:2]) for node in nodes)
                memory = sum(node.memory_info().rss for node in nodes) / 1e6
                print(f"{row},{steps},{memory:.0f},{1000 * wall / steps:.1f},{1000 * cpu / steps:.1f}", flush=True)
            graph.send_signal(signal.SIGINT)
            graph.communicate()


if __name__ == "__main__":
    main()
