"""Spreads one job's work over processes. Imports cost more than a drive or a figure does."""

import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context


def in_parallel[T, R](work: Callable[[T], R], items: Iterable[T], workers: int) -> list[R]:
    # Forked workers need not import everything again; macOS cannot fork safely.
    context = get_context("fork" if sys.platform == "linux" else "spawn")
    with ProcessPoolExecutor(workers, context) as pool:
        return list(pool.map(work, items))
