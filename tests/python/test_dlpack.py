"""PyTorch, CuPy and JAX arrays, in and out."""

import numpy as np
import pytest

import warpkey as wk


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int32", "float16", "float32"])
def test_arrays_go_in_and_come_out(library, device, dtype):
    place, from_dlpack = library
    keys = place(np.array([1, 0, 1], dtype))
    result = wk.distinct({"k": keys})
    assert result.device == device
    exported = from_dlpack(result["k"])
    del result
    assert (exported.dtype, exported.__dlpack_device__()) == (keys.dtype, keys.__dlpack_device__())
    assert exported.tolist() == [1, 0]


def test_strided_and_empty_arrays(library):
    place, _ = library
    row, matrix = place(np.arange(10, 17, dtype="int32")), place(np.arange(6, dtype="int32").reshape(3, 2))
    result = wk.distinct({"third": row[::3], "tail": row[4:], "column": matrix[:, 1]})
    assert result.to_arrow().to_pydict() == {"third": [10, 13, 16], "tail": [14, 15, 16], "column": [1, 3, 5]}
    assert len(wk.distinct({"k": row[:0]})) == 0


def test_masks_and_indices(library, device):
    place, _ = library
    table = wk.Table({"text": ["a", "b", "c"]}, device=device)
    assert table.filter(place(np.array([True, False, True])))["text"].to_pylist() == ["a", "c"]
    assert table.take(place(np.array([2, 2], "int32")))["text"].to_pylist() == ["c", "c"]


def test_matrices_are_refused(library):
    place, _ = library
    with pytest.raises(wk.InvalidArgumentError, match=r"'k'.*one-dimensional.*\(2, 3\)"):
        wk.distinct({"k": place(np.zeros((2, 3), "int32"))})


def test_unsupported_elements_are_refused(library):
    place, _ = library
    with pytest.raises(wk.UnsupportedTypeError, match="'k'"):
        wk.distinct({"k": place(np.zeros(2, "complex64"))})


def test_torch_tensors_with_lazy_state(torch, device):
    leaf = torch.tensor([1.0, 2.0, 1.0], device=device, requires_grad=True)
    negated = torch.tensor([1j], device=device).conj().imag
    for call in (
        wk.unique,
        wk.sort,
        wk.sum,
        lambda x: wk.distinct({"k": x}),
        lambda x: wk.voxel_downsample(x[None], 1),
    ):
        with pytest.raises(wk.InvalidArgumentError, match=r"requires gradients.*detach"):
            call(leaf)
    assert wk.unique(leaf.detach()).tolist() == [1.0, 2.0]
    assert wk.distinct({"k": negated})["k"].to_pylist() == [-1.0]


def test_pinned_tensors_are_on_the_host(torch, gpu):
    result = wk.distinct({"k": torch.tensor([4, 4]).pin_memory()})
    assert (result.device, result["k"].to_pylist()) == ("cpu", [4])


def test_reversed_cupy_array(cupy):
    assert wk.distinct({"k": cupy.arange(3)[::-1]})["k"].to_pylist() == [2, 1, 0]


DELAY_CYCLES = 200_000_000


@pytest.mark.parametrize(
    "read",
    [
        lambda x: wk.unique(x),
        lambda x: wk.unique(x[:, 0]),
        lambda x: wk.voxel_downsample(x[:, :3], 1, "first"),
        lambda x: wk.HashSet("float32", device="cuda").insert_and_find(x[:, 0]),
    ],
    ids=["dense", "strided", "points", "container"],
)
def test_torch_input_filled_late_on_another_stream(torch, gpu, read):
    cloud, filled = torch.zeros(1000, 4, device=gpu), torch.arange(4000.0, device=gpu).reshape(1000, 4)
    expected, stream = read(filled), torch.cuda.Stream()
    # Loading a kernel or growing a pool may wait for the whole device, so only the later rounds can catch a fault.
    for _ in range(3):
        cloud.zero_()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(DELAY_CYCLES)
            cloud.copy_(filled)
            assert torch.equal(read(cloud), expected)


def test_a_call_on_a_torch_stream_does_not_wait_for_the_default_one(torch, gpu):
    keys, stream = torch.arange(1000, device=gpu), torch.cuda.Stream()
    for _ in range(2):
        torch.cuda.synchronize()
        torch.cuda._sleep(5 * DELAY_CYCLES)
        with torch.cuda.stream(stream):
            assert len(wk.unique(keys)) == 1000
        is_idle = torch.cuda.default_stream().query()
    assert not is_idle


@pytest.mark.parametrize("make", [wk.sort, lambda x: wk.sort(wk.Table({"k": x}).to("cpu").to("cuda")["k"])])
def test_a_result_outlives_its_readers_on_another_stream(torch, gpu, make):
    keys, others, stream = (
        torch.arange(10**6, device=gpu),
        wk.Table({"k": np.zeros(10**6, int)}, device=gpu),
        torch.cuda.Stream(),
    )
    for _ in range(3):
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            result = torch.from_dlpack(make(keys))
            torch.cuda._sleep(DELAY_CYCLES)
            copy = result.clone()
            del result
        overwriting = [wk.sort(others["k"]) for _ in range(4)]
        stream.synchronize()
        assert torch.equal(copy, keys), len(overwriting)


def test_torch_tensors_use_torchs_memory(torch, gpu):
    keys = torch.arange(10**6, device=gpu)
    before = torch.cuda.memory_allocated()
    result = wk.unique(keys)
    assert torch.cuda.memory_allocated() - before >= result.nbytes
    del result
    assert torch.cuda.memory_allocated() == before


def test_memory_that_one_library_keeps_is_there_for_the_other(torch, cupy, gpu):
    def most_of_it():
        return torch.cuda.mem_get_info()[0] * 6 // 10

    def reserve(size):
        wk.HashMap("int64", "int64", device=gpu, capacity=size // 32, max_load=0.5)
        torch.cuda.synchronize()

    wk.empty_cache()
    size = min(most_of_it(), 90 << 30)  # about the largest map
    for allocate, empty in [
        (lambda: torch.empty(size, dtype=torch.uint8, device=gpu), torch.cuda.empty_cache),
        (lambda: cupy.empty(size, "uint8"), cupy.get_default_memory_pool().free_all_blocks),
    ]:
        allocate()
        reserve(size)
        assert allocate().nbytes == size
        empty()
    reserve(size)
    wk.empty_cache()
    assert most_of_it() > size * 0.9


def test_cupy_input_filled_late_on_another_stream(cupy):
    delay = f"long long start = clock64(); while (clock64() - start < {DELAY_CYCLES});"
    fill_late = cupy.ElementwiseKernel("", "int64 key", delay + "key = i", "fill_late")
    keys, stream = cupy.zeros(1000, "int64"), cupy.cuda.Stream(non_blocking=True)
    for _ in range(3):
        keys.fill(0)
        cupy.cuda.Device().synchronize()
        with stream:
            fill_late(keys)
            assert wk.distinct_count({"k": keys}) == 1000


def test_results_are_ready_on_any_stream(torch, gpu):
    keys = torch.arange(20_000_000, device=gpu)
    for _ in range(3):
        result = wk.distinct({"k": keys})
        with torch.cuda.stream(torch.cuda.Stream()):
            assert torch.equal(torch.from_dlpack(result["k"]), keys)
        keys += 1
