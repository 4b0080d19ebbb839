#pragma once
#include <cstdlib>

inline double knob(const char* name, double fallback) {
  static const bool enabled = std::getenv("WK_VARIANTS") != nullptr;
  const char* text = enabled ? std::getenv(name) : nullptr;
  return text != nullptr ? std::atof(text) : fallback;
}

#include <cuda_runtime_api.h>
#include <cstdio>
#include <cstring>
#include <initializer_list>

struct trace_scope {
  cudaStream_t stream;
  const void* kernel;
  cudaEvent_t a = nullptr, b = nullptr;

  trace_scope(cudaStream_t s, const void* k) : stream(s), kernel(k) {
    if (knob("trace", 0) == 0) return;
    cudaEventCreate(&a);
    cudaEventCreate(&b);
    cudaEventRecord(a, s);
  }

  ~trace_scope() {
    if (!a) return;
    cudaEventRecord(b, stream);
    cudaEventSynchronize(b);
    float ms;
    cudaEventElapsedTime(&ms, a, b);
    const char* name;
    cudaFuncGetName(&name, kernel);
    const char* shown = "t";
    for (const char* n : {"read_sample", "count_sample", "clear", "accum", "emit", "count_p", "lay", "scatter",
                          "aggregate_p", "gather", "mark_r", "list_m", "decode", "order_in"})
      if (strstr(name, n)) {
        shown = n;
        break;
      }
    std::printf("%.7s=%.0f ", shown, ms * 1000);
  }
};
