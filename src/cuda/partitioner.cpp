#include "cuda/partitioner.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "cuda/table_pass.hpp"

namespace warpkey::detail::cuda {

u32 bits_to_count(i64 count) { return static_cast<u32>(std::bit_width(static_cast<u64>(std::max<i64>(count, 2) - 1))); }

u32 most_histogram_bits(const cuda_backend& device) {
  return std::min<u32>(most_piece_bits, std::bit_width(static_cast<u64>(device.shared_bytes(1)) / sizeof(u32)) - 1);
}

u32 part_bits_for(const cuda_backend& device, u32 piece_bits) {
  // With eight parts or more, the copies of one part add little to the memory in use.
  return std::clamp<u32>(piece_bits - most_histogram_bits(device), 3, most_fanout_bits);
}

partitioner::partitioner(cuda_backend& device, i64 rows, u32 word_bytes, const packed_key& keys,
                         const state_program& program, u32 bits)
    : device_(device),
      rows_(static_cast<u32>(rows)),
      word_bytes_(word_bytes),
      bits_(bits),
      keys_(keys),
      program_(&program) {
  // The status, the counts of every pass, both kinds of cursor, and the starts.
  constexpr i64 status_words = sizeof(step_status) / sizeof(u32);
  const i64 count = pieces();
  bookkeeping_ = device.allocate<u32>(status_words + (5 * count) + 1);
  counts_ = bookkeeping_.data<u32>() + status_words;
  layout_ = {.tile_rows = scatter_tile_rows(word_bytes),
             .starts = counts_ + (4 * count),
             .coarse_cursors = counts_ + (2 * count),
             .fine_cursors = counts_ + (3 * count),
             .status = status()};
  device.clear(bookkeeping_.data(), (status_words + (2 * count)) * sizeof(u32));
}

std::vector<std::pair<u32, u32>> partitioner::filled_pieces() const {
  std::vector<u32> copy(pieces() + 1);
  device_.download(copy.data(), starts(), copy.size() * sizeof(u32));
  std::vector<std::pair<u32, u32>> filled;
  for (u32 piece = 0; piece < pieces(); ++piece) {
    if (copy[piece] != copy[piece + 1]) filled.emplace_back(copy[piece], copy[piece + 1]);
  }
  return filled;
}

i64 partitioner::tile_count(u32 earlier_bits) const { return (rows_ / layout_.tile_rows) + (i64{1} << earlier_bits); }

void partitioner::lay_out(const u32* counts, u32 coarse_bits, u32 fine_bits, u32 most_rows, u64* signal) {
  tiles_ = device_.allocate<fine_tile>(tile_count(coarse_bits));
  layout_.counts = counts;
  layout_.coarse_bits = coarse_bits;
  layout_.fine_bits = fine_bits;
  layout_.tiles = tiles_.data<fine_tile>();
  layout_.most_rows = most_rows;
  layout_.signal = signal;
  launch_layout(device_.kernels, layout_);
}

void partitioner::scatter(const router& route, u32 earlier_bits, u32 bits, u32* cursors, const fine_tile* tiles) {
  const bool reuses_input = input_keys_ != nullptr && earlier_bits != 0 && earlier_bits + bits == bits_;
  auto target = reuses_input ? nullptr : std::make_unique<moved_rows>(device_, rows_, word_bytes_, *program_);
  const state_program& target_program = reuses_input ? *input_program_ : target->program;
  scatter_args args{.keys = keys_,
                    .operand_count = program_->operand_count,
                    .wants_last_operand = wants_last_operand_,
                    .target_keys = reuses_input ? input_keys_ : target->keys.data(),
                    .route = route,
                    .digit_shift = 32 - earlier_bits - bits,
                    .digits = 1U << bits,
                    .rows = rows_,
                    .cursors = cursors,
                    .tiles = tiles};
  std::ranges::copy(program_->operands, args.sources);
  std::ranges::copy(target_program.operands, args.targets);
  launch_scatter(device_.kernels, word_bytes_, tile_count(earlier_bits), args);
  moved_ = std::move(target);
  keys_ = packed_key::of_words(args.target_keys, word_bytes_);
  program_ = &target_program;
}

bool partitioner::split(const router& route, bool is_checked, u32 most_rows) {
  // A linear map may leave the last pieces empty, which narrows only the first pass.
  const u32 fine_bits = bits_ > most_fanout_bits ? (bits_ + (route.kind == routing::linear ? 0 : 1)) / 2 : 0;
  const u32 coarse_bits = bits_ - fine_bits;
  launch_histogram(device_.kernels, word_bytes_, {keys_, route, pieces(), rows_, counts_, status()});
  lay_out(counts_, coarse_bits, fine_bits, most_rows, is_checked ? device_.mail.expect_signals(1) : nullptr);
  const auto is_refused = [&] {
    const step_outcome outcome = is_checked ? await_outcome(device_) : step_outcome{};
    return outcome.is_outside_plan || outcome.has_overflowed;
  };
  // A short pass is cheaper to waste than to hold back.
  const bool is_short = rows_ < 1U << 22;
  if (!is_short && is_refused()) return false;
  scatter(route, 0, coarse_bits, layout_.coarse_cursors, nullptr);
  if (is_short && is_refused()) return false;
  if (fine_bits != 0) scatter(route, coarse_bits, fine_bits, layout_.fine_cursors, layout_.tiles);
  return true;
}

void partitioner::split(const splitter_sample& sample, u32 fanout_bits) {
  const buffer digits = device_.allocate(rows_);
  const router route{.kind = routing::given, .digits = digits.data<u8>()};
  u32* counts = counts_;
  for (u32 earlier = 0; earlier < bits_;) {
    const auto bits = static_cast<u32>((bits_ - earlier) / divide_up(bits_ - earlier, fanout_bits));
    const buffer tiles = std::move(tiles_);
    launch_classify(device_.kernels, word_bytes_, tile_count(earlier),
                    {keys(), program_->operands[0], sample, earlier, bits, rows_, tiles.data<fine_tile>(),
                     digits.data<u8>(), counts});
    // Only a pass that has a successor needs its own pieces cut into tiles.
    const u32 fine_bits = earlier + bits == bits_ ? bits : 0;
    lay_out(counts, earlier + bits - fine_bits, fine_bits);
    scatter(route, earlier, bits, layout_.fine_cursors, tiles.data<fine_tile>());
    earlier += bits;
    counts += i64{1} << earlier;
  }
}

}  // namespace warpkey::detail::cuda
