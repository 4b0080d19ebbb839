#include "cuda/collectives.cuh"
#include "cuda/tasks.hpp"

namespace warpkey::detail::cuda {
namespace {

constexpr int task_threads = 256;
constexpr int scan_threads = 1024;
constexpr int scan_items = scan_block_items / scan_threads;

template <class Task>
struct task_args {
  Task task;
  i64 count;
};

template <class Task>
__global__ void __launch_bounds__(task_threads) run_task(const __grid_constant__ task_args<Task> args) {
  const i64 step = i64{gridDim.x} * task_threads;
  const i64 first = (i64{blockIdx.x} * task_threads) + threadIdx.x;
  if constexpr (bit_task<Task>) {
    for (i64 item = first; item < divide_up(args.count, 64) * 64; item += step) {
      const u32 bits = __ballot_sync(all_lanes, item < args.count && args.task.bit(item));
      if (lane() == 0) store_word(args.task.bitmap, item / warp_size, 4, bits);
    }
  } else if constexpr (requires { args.task.fetch(0); }) {
    constexpr int at_once = 4;
    for (i64 item = first; item < args.count; item += at_once * step) {
      decltype(args.task.fetch(0)) fetched[at_once];
      each_item<at_once>(~0U,
                         [&](int at) { fetched[at] = args.task.fetch(smaller(item + (at * step), args.count - 1)); });
      each_item<at_once>(~0U, [&](int at) {
        if (item + (at * step) < args.count) args.task.place(fetched[at]);
      });
    }
  } else {
#pragma unroll 1
    for (i64 item = first; item < args.count; item += step) args.task(item);
  }
}

template <class Task>
void launch_one(const queue& on, const Task& task, i64 count) {
  const i64 blocks = smaller<i64>(divide_up(count, task_threads), on.limits.processors * i64{64});
  launch(on, run_task<Task>, {blocks, task_threads}, {task, count});
}

struct scan_args : scan_job {
  i64 per_block;
  i64* partial_sums;
  u64* signal;
};

__global__ void __launch_bounds__(scan_threads) sum_blocks(scan_args args) {
  const i64 end = smaller(args.count, (blockIdx.x + 1) * args.per_block);
  i64 sum = 0;
  for (i64 at = (blockIdx.x * args.per_block) + threadIdx.x; at < end; at += scan_threads) sum += args[at];
  sum = block_prefix_sum(sum).total;
  if (threadIdx.x == 0) args.partial_sums[blockIdx.x] = sum;
}

__global__ void __launch_bounds__(scan_threads) scan_blocks(scan_args args) {
  i64 carried = block_prefix_sum(threadIdx.x < blockIdx.x ? args.partial_sums[threadIdx.x] : 0).total;
  const i64 end = smaller(args.count, (blockIdx.x + 1) * args.per_block);
  for (i64 first = blockIdx.x * args.per_block; first < end; first += i64{scan_threads} * scan_items) {
    i64* values = args.values + first;
    const auto rows = tile<scan_items, 1>::within(threadIdx.x * scan_items, smaller<i64>(end - first, INT32_MAX));
    i64 before[scan_items] = {};
    i64 sum = 0;
    rows.each([&](int item) {
      before[item] = sum;
      sum += args[first + rows.row(item)];
    });
    __syncthreads();
    const prefix_sum<i64> sums = block_prefix_sum(sum);
    rows.each([&](int item) { values[rows.row(item)] = carried + sums.before + before[item]; });
    carried += sums.total;
  }
  if (blockIdx.x != gridDim.x - 1 || threadIdx.x != 0) return;
  args.values[args.count] = carried;
  if (args.signal != nullptr) *args.signal = ~carried;
}

/// Every block marks and counts all the rows, with a word of the bitmap to each thread, and then places its share.
__global__ void __launch_bounds__(scan_threads) order_in_block(ordering_job job) {
  static_assert(most_small_ordering_rows == i64{32} * scan_threads);
  __shared__ u32 marks[scan_threads];
  __shared__ u32 before[scan_threads];
  marks[threadIdx.x] = 0;
  __syncthreads();
  using group_tile = tile<8, scan_threads>;
  const u32 own_group = (blockIdx.x * scan_threads) + threadIdx.x;
  const u32 own_row = own_group < job.count ? load<u64>(job.rows + own_group) : 0;
  for (u32 first = threadIdx.x; first < job.count; first += group_tile::items * scan_threads) {
    const auto groups = group_tile::within(first, job.count);
    u32 rows[group_tile::items] = {};
    groups.each([&](int item) { rows[item] = load<u64>(job.rows + groups.row(item)); });
    groups.each([&](int item) { atomicOr(marks + (rows[item] / 32), 1U << rows[item] % 32); });
  }
  const u64 entry = own_group < job.count ? job.entry(own_group, own_row) : 0;
  __syncthreads();
  before[threadIdx.x] = block_prefix_sum<u32>(__popc(marks[threadIdx.x])).before;
  __syncthreads();
  if (own_group >= job.count) return;
  job.listing.place(entry, before[own_row / 32] + __popc(marks[own_row / 32] & ((1U << own_row % 32) - 1)));
}

}  // namespace

void launch_task(const queue& on, const row_task& task, i64 count) {
  std::visit([&](const auto& chosen) { launch_one(on, chosen, count); }, task.any);
}

void launch_scan(const queue& on, const scan_job& job, i64* partial_sums, u64* signal) {
  static_assert(most_scan_blocks <= scan_threads);
  const i64 count = job.count;
  const i64 per_block = larger<i64>(divide_up(count, scan_block_items * most_scan_blocks), 1) * scan_block_items;
  const i64 blocks = larger<i64>(divide_up(count, per_block), 1);
  const scan_args args{job, per_block, partial_sums, signal};
  launch(on, sum_blocks, {blocks - 1, scan_threads}, args);
  launch(on, scan_blocks, {blocks, scan_threads}, args);
}

void launch_small_ordering(const queue& on, const ordering_job& job) {
  launch(on, order_in_block, {divide_up(job.count, scan_threads), scan_threads}, job);
}

}  // namespace warpkey::detail::cuda
