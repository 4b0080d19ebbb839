#pragma once

#include <deque>

#include "streams/workspace.hpp"

namespace warpkey::detail {

/// Runs a step on each chunk of a source, as large as the step has room for, while the next is uploaded.
class chunk_reader {
 public:
  chunk_reader(workspace& space, batch_source source) : space_(space), source_(std::move(source)), size_(space.chunk) {}

  /// Before the first step: all the batches, if they are within `most`. They remain to be read.
  std::optional<batches> peek_all(extent most);

  /// The step's result, or nothing after the last chunk. There is at least one.
  std::optional<batch> next(const step& work);

  /// During a step: the number of its first row.
  [[nodiscard]] i64 position() const { return position_; }

  /// After a step: whether it was the last.
  [[nodiscard]] bool is_done() const { return !ahead_ && queue_.empty() && has_ended_; }

 private:
  void read_past(extent most);
  std::unique_ptr<pending_step> take();
  void put_back(std::unique_ptr<pending_step> chunk);

  workspace& space_;
  batch_cursor source_;
  bool has_ended_ = false;
  bool has_read_ = false;
  std::deque<batch> queue_;
  extent queued_;
  extent size_;
  std::unique_ptr<pending_step> ahead_;
  i64 position_ = 0;
  int small_failures_ = 0;
};

}  // namespace warpkey::detail
