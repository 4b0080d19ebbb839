// Every per-item job that a back end can run. Each is written once and compiled for both.
#pragma once

#include <variant>

#include "tasks/check.hpp"
#include "tasks/decode.hpp"
#include "tasks/dictionary.hpp"
#include "tasks/exact_floats.hpp"
#include "tasks/finish.hpp"
#include "tasks/gather.hpp"
#include "tasks/log_product.hpp"
#include "tasks/nested.hpp"
#include "tasks/pieces.hpp"
#include "tasks/rank.hpp"
#include "tasks/sorting.hpp"
#include "tasks/text_job.hpp"
#include "tasks/unique.hpp"
#include "tasks/voxel.hpp"

namespace warpkey::detail {

/// Fills `bitmap` with `bit(item)`, in whole 64-bit words. Other tasks are called with each item, and may have:
///   try_range(begin, end)           for a CPU, a quicker way through those items, or false
///   first_address(item)             what a CPU should prefetch
///   fetch(item) and place(fetched)  the halves of a call, so that a GPU can overlap the loads of several
template <class Task>
concept bit_task = requires(const Task& task) { task.bit(0); };

struct row_task {
  template <class Task>
  row_task(const Task& task) : any(task) {}

  std::variant<decode_values, test_codes, finish_sum, finish_mean, finish_whole_mean, finish_variance, decimals_to_real,
               measure_floats, finish_exact_floats, take_logarithms, finish_log_product, check_indices, check_ranges,
               gather_values, gather_bits, copy_groups, gather_lengths, gather_bytes, gather_ranges, pack_rows,
               unpack_rows, jumps_away, add_keys, is_first_row, keep_marked_pairs, copy_counted_pairs, write_first_rows,
               mark_rows, place_groups, list_marked_rows, draw_sample, find_aliased_floats, encode_first_words,
               words_up_to, starts_run, find_differences, is_unsettled, encode_later_words, put_rows, repeat_keys,
               convert_integers, encode_rows, list_runs, measure_runs, spread_bits, add_cells, total_cells, pack_cells,
               encode_part, locate_elements, mark_kept_cells, finish_cells, narrow_reals, append_bits, invert_order,
               count_rows_before, find_part_starts>
      any;
};

}  // namespace warpkey::detail
