// A segment is the part of an array that one warp holds in shared memory.
//
// Segments move in aligned 16-byte vectors whatever the element type and address, and pass through no registers on the
// way in. So the loops over them can be short and rolled, with a processor's whole shared memory in flight.
#pragma once

#include "warpkey/detail/warp.cuh"

namespace warpkey::detail::arrays {

inline constexpr int vector_bytes = 16;
inline constexpr int usual_lane_bytes = 128;
inline constexpr int largest_element_bytes = 240;

/// A whole number of elements for each lane.
WARPKEY_PORTABLE constexpr int segment_length(int width) {
  return warp_size * (width < usual_lane_bytes ? usual_lane_bytes / width : 1);
}

/// The shared memory of a block, for segments of `Length` elements.
template <class T, int Length = segment_length(sizeof(T))>
struct segments {
  static_assert(sizeof(T) <= largest_element_bytes && alignof(T) <= vector_bytes,
                "elements may have up to 240 bytes, aligned to at most 16");
  static constexpr int length = Length;
  static constexpr int bytes = Length * sizeof(T);
  static constexpr int warps = sizeof(T) <= usual_lane_bytes ? 8 : 4;
  static constexpr int threads = warps * warp_size;

  /// A segment keeps its offset within a vector, and `read_vector` reads a vector past its end.
  alignas(vector_bytes) u8 memory[warps][bytes + (2 * vector_bytes)];

  __device__ __forceinline__ u8* of_this_warp() { return memory[uniform(warp_in_block())]; }
};

__device__ __forceinline__ int offset_in_vector(const void* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % vector_bytes);
}

/// Bytes split around the whole vectors among them.
struct vector_range {
  int begin;
  int end;
  /// The byte outside the vectors that this lane copies, or -1. There are at most 15 on either side.
  int loose_byte;

  __device__ __forceinline__ vector_range(const void* address, int bytes)
      : begin(::min(bytes, -offset_in_vector(address) & (vector_bytes - 1))),
        end(begin + ((bytes - begin) & -vector_bytes)) {
    const int byte = lane() < begin ? lane() : end + lane() - begin;
    loose_byte = byte < bytes ? byte : -1;
  }
};

/// Starts a warp's copy into `room`, and returns where the bytes will be after `await_segment`.
__device__ __forceinline__ u8* request_segment(u8* room, const void* source, int bytes) {
  const auto* from = static_cast<const u8*>(source);
  u8* to = room + offset_in_vector(source);
  const auto shared_address = static_cast<u32>(__cvta_generic_to_shared(to));
  const vector_range range(source, bytes);
#pragma unroll 2
  for (int at = range.begin + (lane() * vector_bytes); at < range.end; at += warp_size * vector_bytes) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" : : "r"(shared_address + at), "l"(from + at) : "memory");
  }
  if (range.loose_byte >= 0) to[range.loose_byte] = from[range.loose_byte];
  return to;
}

__device__ __forceinline__ void await_segment() {
  asm volatile("cp.async.wait_all;" : : : "memory");
  __syncwarp();
}

/// Reads 16 bytes of a segment from any address.
__device__ __forceinline__ uint4 read_vector(const u8* from) {
  const int skew = offset_in_vector(from);
  const auto* vectors = reinterpret_cast<const uint4*>(from - skew);
  const uint4 low = vectors[0];
  if (skew == 0) return low;
  const uint4 high = vectors[1];
  u32 words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
  for (int word = 0; word < 6; ++word) words[word] = (skew & 8) != 0 ? words[word + 2] : words[word];
#pragma unroll
  for (int word = 0; word < 5; ++word) words[word] = (skew & 4) != 0 ? words[word + 1] : words[word];
  const int shift = 8 * (skew % 4);
  return {__funnelshift_r(words[0], words[1], shift), __funnelshift_r(words[1], words[2], shift),
          __funnelshift_r(words[2], words[3], shift), __funnelshift_r(words[3], words[4], shift)};
}

/// A warp's copy out of shared memory.
__device__ __forceinline__ void store_segment(void* target, const void* segment, int bytes) {
  const auto* from = static_cast<const u8*>(segment);
  auto* to = static_cast<u8*>(target);
  const vector_range range(target, bytes);
  const int first = range.begin + (lane() * vector_bytes);
  if (offset_in_vector(from + range.begin) == 0) {
#pragma unroll 2
    for (int at = first; at < range.end; at += warp_size * vector_bytes) {
      *reinterpret_cast<uint4*>(to + at) = *reinterpret_cast<const uint4*>(from + at);
    }
  } else {
#pragma unroll 1
    for (int at = first; at < range.end; at += warp_size * vector_bytes) {
      *reinterpret_cast<uint4*>(to + at) = read_vector(from + at);
    }
  }
  if (range.loose_byte >= 0) to[range.loose_byte] = from[range.loose_byte];
}

}  // namespace warpkey::detail::arrays
