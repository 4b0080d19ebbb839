#pragma once

#include <cstdint>
#include <string>

struct CUstream_st;

namespace warpkey {

/// The same type as `cudaStream_t`. Null is CUDA's legacy default stream, and the only stream of the CPU.
using stream_handle = CUstream_st*;

enum class device_kind : std::uint8_t { cpu, cuda };

/// Where memory lives and work runs.
struct device {
  device_kind kind = device_kind::cpu;
  int index = 0;

  static constexpr device cpu() { return {}; }

  static constexpr device cuda(int index = 0) { return {device_kind::cuda, index}; }

  friend bool operator==(const device&, const device&) = default;
};

/// "cpu" or "cuda:0".
std::string to_string(device where);

/// The number of GPUs: 0 without a driver, and in a build without CUDA.
int cuda_device_count();

/// "CPU", or the GPU's product name.
std::string device_name(device where);

}  // namespace warpkey
