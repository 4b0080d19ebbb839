// Copies columns end to end: within a device, or between it and the host.
#pragma once

#include <vector>

#include "core/backend.hpp"
#include "ops/build.hpp"
#include "warpkey/table.hpp"

namespace warpkey::detail {

/// The parts must be valid on `source`, and have one type but for the layout of their strings.
/// The result is compact, and its strings have 64-bit offsets if a part's do, if it has views, or if they need them.
class copier {
 public:
  enum class dictionaries : u8 {
    decoded,
    kept,  ///< needs a single part
  };

  enum class uploads : u8 { now, later };

  copier(backend& source, backend& target, dictionaries coded = dictionaries::decoded, uploads when = uploads::now)
      : source_(source), target_(target), coded_(coded), when_(when) {}

  column operator()(std::string_view name, std::vector<column_view> parts);
  table operator()(const std::vector<table_view>& parts);

  /// Fills the results of `uploads::later`, whose stream must have been waited for. Any thread may call it.
  void upload_aside() const;

 private:
  struct upload {
    void* target;
    std::vector<byte_range> parts;
  };

  column_view flattened(const column_view& values);
  buffer copy_bytes(std::vector<byte_range> parts, bool are_texts = false);
  buffer copy_bits(const std::vector<bit_range>& parts, i64 total);
  template <class Fill>
  buffer made_at_source(i64 bytes, Fill fill);
  data_type copy_ragged(std::string_view name, const std::vector<column_view>& parts, i64 rows, column_buffers& result);

  backend& source_;
  backend& target_;
  dictionaries coded_;
  uploads when_;
  std::vector<upload> uploads_;
  /// What those read.
  std::vector<column_buffers> kept_;
};

}  // namespace warpkey::detail
