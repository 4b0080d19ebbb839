// Where a call from Python runs: its device, stream and memory.
#pragma once

#include <nanobind/nanobind.h>

#include "gil.hpp"
#include "warpkey/context.hpp"

namespace warpkey::python {

namespace nb = nanobind;

/// An array library's table of C functions, which DLPack calls its exchange API. PyTorch has one.
struct exchange_api;

struct placement {
  placement(device location = device::cpu(), const exchange_api* library = nullptr)
      : location(location), library(library) {}

  /// The library's current stream, or else the legacy default one. Needs the GIL.
  [[nodiscard]] stream_handle stream() const;

  /// With the library's memory, or else with our pool.
  [[nodiscard]] context new_context(stream_handle stream = nullptr) const;

  /// Waits for an array that has just been borrowed, which is then ready for whichever stream a call runs on.
  void settle() const;

  device location;
  const exchange_api* library;
};

/// Null for None, or for a version that we do not know.
const exchange_api* exchange_api_in(nb::handle capsule);

/// Whether it starts a block from a library's allocator, and so follows that library's rules for streams.
bool is_library_memory(const void* address);

/// What this thread's latest call did.
plan_report& last_plan();

/// Calls `work()` and waits, even after an error, because Python may free the inputs as soon as this returns.
template <class Work>
auto run_to_end(const context& ctx, const Work& work) {
  try {
    auto result = work();
    ctx.wait();
    if (ctx.last_plan().used != strategy::automatic) last_plan() = ctx.last_plan();
    return result;
  } catch (...) {
    ctx.wait();
    throw;
  }
}

/// Calls `work(context)` without the GIL.
template <class Work>
auto run_on(const placement& where, const Work& work) {
  stream_handle stream = where.stream();
  const without_gil release;
  context ctx = where.new_context(stream);
  ctx.use_64_bit_indices(true);
  return run_to_end(ctx, [&] { return work(ctx); });
}

}  // namespace warpkey::python
