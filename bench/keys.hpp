// Turns ids into key columns, and the keys of a result back into ids.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ids.hpp"
#include "warpkey/context.hpp"
#include "warpkey/table.hpp"

namespace warpkey::bench {

/// How one column holds a number. Unless its comment says otherwise, it is spread over the type's range.
enum class encoding : std::uint8_t {
  int32,
  dense_int32,  ///< the number itself
  int64,
  high_int64,  ///< the number shifted left by 32
  float64,
  string_5,  ///< of that many bytes
  string_12,
  string_8_to_24,
};

struct key_spec {
  std::string name;
  std::vector<encoding> columns;
  /// If set, each column holds one digit of the id in this base. Otherwise each holds the whole id.
  std::uint32_t digit_base = 0;
};

/// On the context's device.
table encode_keys(context& ctx, const key_spec& spec, const id_spec& drawn, const id_array& ids);

/// The ids of a table on the host. Throws `wrong_result` at a key that no id of `drawn` gives.
id_array decode_keys(const key_spec& spec, const id_spec& drawn, const table_view& result);

}  // namespace warpkey::bench
