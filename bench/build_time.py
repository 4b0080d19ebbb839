"""Build everything afresh for sm_90, and report the CPU seconds of each file and of the files in bench/callers."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def cpu_seconds(command: list[str]) -> float:
    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = so_far()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return so_far() - before


def launch(log: str, command: list[str]) -> None:
    """CMake calls this in place of each compiler."""
    seconds, output = cpu_seconds(command), Path(command[command.index("-o") + 1])
    with Path(log).open("a") as file:
        print(seconds, Path.cwd().name, output.as_posix().partition(".dir/")[2].removesuffix(".o"), file=file)


def build(folder: Path) -> list[tuple[float, str]]:
    log = folder / "times"
    options = ["BUILD_SHARED_LIBS=ON", "WARPKEY_CUDA=ON", "WARPKEY_TESTS=ON", "WARPKEY_BENCH=ON"]
    options += [f"CMAKE_{name}_COMPILER_LAUNCHER={sys.executable};{__file__};{log}" for name in ("CXX", "CUDA")]
    options.append("CMAKE_CUDA_ARCHITECTURES=90-real")
    cpu_seconds(["cmake", "-S", str(ROOT), "-B", str(folder), "-G", "Unix Makefiles", *(f"-D{own}" for own in options)])
    log.unlink(missing_ok=True)
    cpu_seconds(["cmake", "--build", str(folder), "--parallel", str(os.cpu_count())])
    lines = (line.split() for line in log.read_text().splitlines())
    return sorted(((float(seconds), f"{part}/{name}") for seconds, part, name in lines), reverse=True)


def time_caller(name: str) -> float:
    compiler = ["nvcc", "-arch=sm_90", "--extended-lambda"] if name.endswith(".cu") else ["c++"]
    source = str(ROOT / "bench" / "callers" / name)
    return cpu_seconds([*compiler, "-std=c++20", "-O2", f"-I{ROOT / 'include'}", "-c", source, "-o", os.devnull])


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = build(Path(folder))
        megabytes = (Path(folder) / "src" / "libwarpkey.so").stat().st_size / 1e6
    print(*(f"{seconds:6.1f} {name}" for seconds, name in files), sep="\n")
    library = [seconds for seconds, name in files if name.startswith("src/")]
    empty = time_caller("empty.cu")
    rows = [
        ("the library", sum(library), 240),
        ("its slowest file", max(library), 30),
        ("tests, examples and benchmarks, with CUB and Thrust", sum(own for own, _ in files) - sum(library), 300),
        ("`operators.cpp`", time_caller("operators.cpp"), 2),
        ("`arrays.cu`, in empty kernels", time_caller("arrays.cu") / empty, 3),
        ("`map.cu`, in empty kernels", time_caller("map.cu") / empty, 3),
        ("the shared library, MB", megabytes, 15),
    ]
    print("\n| What | Measured | Budget |\n|---|--:|--:|")
    for what, measured, budget in rows:
        print(f"| {what} | {measured:.1f} | {budget}{' missed' if measured > budget else ''} |")


if __name__ == "__main__":
    launch(sys.argv[1], sys.argv[2:]) if "-o" in sys.argv else main()
