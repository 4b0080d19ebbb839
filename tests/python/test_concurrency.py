"""Threads and forks."""

import multiprocessing
import subprocess
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import warpkey as wk

KEYS = np.arange(2_000_000) % 500_000 * 2**20
CALLS = {"table": wk.distinct_count, "number": lambda t: wk.sum(t["k"]), "array": lambda t: wk.inclusive_scan(t["k"])}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_other_threads_run_during_a_call(device, call):
    table = wk.Table({"k": KEYS}, device=device)
    call(table)
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    # With so long an interval, the other thread gets the GIL only if a call gives it up.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(call(table) and ran.is_set() for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_share_a_table(device):
    table = wk.Table({"k": KEYS}, device=device)
    sizes = range(1000, 800_000, 70_000)
    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(lambda size: len(wk.distinct(table.take(np.arange(size)))), sizes))
    assert counts == [min(size, 500_000) for size in sizes]


def count_keys():
    return wk.distinct_count({"k": KEYS})


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_does_not_hang():
    assert count_keys() == 500_000  # Starts the threads that the child will lack.
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_keys).get(timeout=60) == 500_000


def test_a_library_that_is_still_being_imported_is_ignored(monkeypatch):
    for name in ("torch", "cupy", "jax", "pandas", "polars"):
        monkeypatch.setitem(sys.modules, name, types.ModuleType(name))
    assert wk.sort(np.array([2, 1])).tolist() == [1, 2]


def test_a_child_may_be_the_first_to_import_it():
    script = """
import ctypes, os, signal
# Any library that uses OpenMP leaves it in this state.
ctypes.CDLL("libgomp.so.1").GOMP_parallel(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None), None, 2, 0)
if os.fork() == 0:
    signal.alarm(60)
    import numpy, warpkey
    print(len(warpkey.unique(numpy.arange(10**6) * 7)), flush=True)
    os._exit(0)
os.wait()
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "1000000\n"


@pytest.mark.parametrize("source", ["table", "pa.RecordBatchReader.from_batches(table.schema, batches())"])
def test_python_exits_while_a_daemon_thread_is_in_a_call(device, source):
    script = f"""
import threading, time, numpy, pyarrow as pa, warpkey as wk
table, started = pa.record_batch({{"k": numpy.arange(50_000)}}), threading.Event()
def batches():
    while True:
        started.set()
        yield table
def work():
    while True:
        len(wk.distinct({source}, device="{device}"))
        started.set()
threading.Thread(target=work, daemon=True).start()
started.wait()
time.sleep(0.05)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, "")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_in_forked_data_loader_workers(torch):
    batches = [torch.arange(300_000) % count for count in (3, 100_000)]
    wk.unique(batches[1])
    loader = torch.utils.data.DataLoader(
        batches, None, collate_fn=wk.unique, num_workers=2, multiprocessing_context="fork", timeout=60
    )
    assert [len(values) for values in loader] == [3, 100_000]
