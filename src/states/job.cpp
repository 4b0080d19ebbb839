#include "states/job.hpp"

#include <span>

#include "core/backend.hpp"

namespace warpkey::detail {

moved_rows::moved_rows(const backend& device, i64 rows, u32 word_bytes, const state_program& original)
    : keys(device.allocate(rows * word_bytes)), program(original) {
  const auto add_array = [&](u32 width) { return operands.emplace_back(device.allocate(rows * width)).data<u8>(); };
  for (column_ref& operand : std::span(program.operands, program.operand_count)) {
    column_ref moved = column_ref::array(add_array(operand.width), operand.width, operand.kind);
    if (operand.validity != nullptr) {
      moved.validity = add_array(1);
      moved.validity_shift = 3;
    }
    operand = moved;
  }
}

groups allocate_groups(const backend& device, i64 capacity, const aggregate_job& job) {
  groups result;
  if (job.wants_keys) result.keys = device.allocate(capacity * job.keys.word_bytes());
  result.words.reserve(job.program.word_count);
  for (int word = 0; word < job.program.word_count; ++word) result.words.push_back(device.allocate<u64>(capacity));
  return result;
}

}  // namespace warpkey::detail
