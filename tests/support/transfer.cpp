#include "transfer.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "generate.hpp"
#include "warpkey/copy.hpp"

namespace warpkey::test {
namespace {

constexpr std::size_t view_bytes = 16;
constexpr std::size_t longest_inline_view = 12;

void set_bit(std::string& bitmap, std::size_t bit) {
  bitmap[bit / 8] = static_cast<char>(static_cast<unsigned char>(bitmap[bit / 8]) | (1U << (bit % 8)));
}

bool get_bit(const void* bitmap, std::int64_t bit) {
  return (static_cast<const std::uint8_t*>(bitmap)[bit / 8] & (1U << static_cast<unsigned>(bit % 8))) != 0;
}

std::string bytes32(std::size_t value) { return bytes_of(static_cast<std::int32_t>(value)); }

class uploader {
 public:
  uploader(context& ctx, std::vector<column>& buffers, std::int64_t padding)
      : ctx_(&ctx), buffers_(&buffers), padding_(padding) {}

  column_view upload(const host_column& values) {
    return values.code_type ? upload_dictionary(values, *values.code_type) : upload_plain(values);
  }

 private:
  const void* send(const std::string& bytes) {
    if (bytes.empty()) {
      return nullptr;
    }
    // As Arrow recommends, and compute-sanitizer needs.
    const std::string padded = bytes + std::string(-bytes.size() % 8, '?');
    const column_view raw(type_id::uint8, std::ssize(padded), padded.data());
    return buffers_->emplace_back(from_host(*ctx_, raw)).view().data;
  }

  std::string garbage(std::size_t length) {
    std::string bytes(length, '\0');
    for (char& byte : bytes) {
      byte = static_cast<char>(random_.next());
    }
    return bytes;
  }

  column_view upload_dictionary(const host_column& values, type_id code_type) {
    // Each value has two codes, and a null is either a null code or the code of a null.
    host_column entries{"", values.type};
    host_column codes{"", code_type};
    std::map<cell, std::size_t> first_code;
    for (const cell& value : values.cells) {
      const auto [entry, is_new] = first_code.emplace(value, entries.cells.size());
      if (is_new) {
        entries.cells.insert(entries.cells.end(), 2, value);
      }
      const int128 code = entry->second + random_.below(2);
      if (to_integer(code_type, integer_bytes(code_type, code)) != code) {
        throw std::logic_error("too many values for the dictionary's codes");
      }
      codes.cells.push_back(!value && random_.one_in(2) ? cell{} : cell{integer_bytes(code_type, code)});
    }
    column_view result = upload_plain(codes);
    result.dictionary = std::make_shared<column_view>(upload_plain(entries));
    return result;
  }

  column_view upload_plain(const host_column& values) {
    const bool nullable = std::ranges::contains(values.cells, cell{});
    const numbers other_ids = random_ids(padding_, 1000);
    const std::vector<cell> others =
        make_column("", values.type, nullable ? with_nulls(other_ids, 2) : other_ids).cells;
    std::vector<cell> cells = others;
    cells.append_range(values.cells);
    cells.append_range(others);

    column_view result(values.type, std::ssize(cells), nullptr, nullable ? send_validity(cells) : nullptr);
    result.location = ctx_->location();
    if (values.type.id == type_id::boolean) {
      result.data = send_booleans(cells);
    } else if (is_view(values.type)) {
      send_views(cells, result);
    } else if (offset_width(values.type) != 0) {
      send_strings(cells, result);
    } else {
      result.data = send_fixed(cells, values.type);
    }
    return result.slice(padding_, std::ssize(values.cells));
  }

  const std::uint8_t* send_validity(const std::vector<cell>& cells) {
    std::string bitmap((cells.size() + 7) / 8, '\0');
    for (std::size_t row = 0; row < cells.size(); ++row) {
      if (cells[row]) {
        set_bit(bitmap, row);
      }
    }
    return static_cast<const std::uint8_t*>(send(bitmap));
  }

  const void* send_booleans(const std::vector<cell>& cells) {
    std::string bitmap((cells.size() + 7) / 8, '\0');
    for (std::size_t row = 0; row < cells.size(); ++row) {
      if (cells[row].value_or(bytes_of(random_.one_in(2))) == bytes_of(true)) {
        set_bit(bitmap, row);
      }
    }
    return send(bitmap);
  }

  const void* send_fixed(const std::vector<cell>& cells, const data_type& type) {
    std::string data;
    for (const cell& value : cells) {
      if (type.id == type_id::boolean_byte && value == bytes_of(true)) {
        data += static_cast<char>(1 + random_.below(255));
      } else {
        data += value ? *value : garbage(cell_width(type));
      }
    }
    return send(data);
  }

  void send_strings(const std::vector<cell>& cells, column_view& result) {
    const type_id offset_type = offset_width(result.type) == 4 ? type_id::int32 : type_id::int64;
    std::string data = garbage(padding_);
    std::string offsets = integer_bytes(offset_type, data.size());
    for (const cell& value : cells) {
      data += value ? *value : garbage(random_.below(5));
      offsets += integer_bytes(offset_type, data.size());
    }
    result.data = send(data);
    result.offsets = send(offsets);
  }

  void send_views(const std::vector<cell>& cells, column_view& result) {
    std::vector<std::string> heaps(2, garbage(3));
    std::string views;
    for (const cell& value : cells) {
      if (!value) {
        views += garbage(view_bytes);
      } else if (value->size() <= longest_inline_view) {
        views += bytes32(value->size()) + *value + std::string(longest_inline_view - value->size(), '\0');
      } else {
        const std::size_t heap = random_.below(2);
        views += bytes32(value->size()) + value->substr(0, 4) + bytes32(heap) + bytes32(heaps[heap].size());
        heaps[heap] += *value;
      }
    }
    result.data = send(views);
    std::string addresses;
    for (const std::string& heap : heaps) {
      addresses += bytes_of(send(heap));
    }
    result.view_buffers = static_cast<const void* const*>(send(addresses));
  }

  context* ctx_;
  std::vector<column>* buffers_;
  std::int64_t padding_;
  random_source random_{3};
};

cell read_cell(const column_view& values, std::int64_t row) {
  const std::int64_t position = values.offset + row;
  if (values.validity != nullptr && !get_bit(values.validity, position)) {
    return {};
  }
  const auto* data = static_cast<const char*>(values.data);
  if (family_of(values.type) == family::boolean) {
    return bytes_of(values.type.id == type_id::boolean ? get_bit(data, position) : data[position] != 0);
  }
  const auto start = [&](std::int64_t at) -> std::int64_t {
    switch (offset_width(values.type)) {
      case 4: return static_cast<const std::int32_t*>(values.offsets)[at];
      case 8: return static_cast<const std::int64_t*>(values.offsets)[at];
      default: return at * byte_width(values.type);
    }
  };
  return std::string(data + start(position), data + start(position + 1));
}

host_column read_plain(const column_view& values) {
  host_column result{"", values.type};
  for (std::int64_t row = 0; row < values.size; ++row) {
    result.cells.push_back(read_cell(values, row));
  }
  return result;
}

numbers to_numbers(const host_column& values) {
  numbers result;
  for (const cell& value : values.cells) {
    result.push_back(value ? static_cast<std::int64_t>(to_integer(values.type, *value)) : null_number);
  }
  return result;
}

}  // namespace

test_table::test_table(context& ctx, host_table rows, std::int64_t padding) : host_(std::move(rows)) {
  uploader sender(ctx, buffers_, padding);
  std::vector<named_view> columns;
  for (const host_column& values : host_) {
    columns.push_back({values.name, sender.upload(values)});
  }
  view_ = table_view(std::move(columns));
}

host_column download(context& ctx, const column_view& values) {
  const column copy = to_host(ctx, values);
  const column_view view = copy.view();
  return view.dictionary ? rows_of(read_plain(*view.dictionary), to_numbers(read_plain(view))) : read_plain(view);
}

host_table download(context& ctx, const table_view& input) {
  host_table result;
  for (const named_view& entry : input.columns()) {
    result.push_back(download(ctx, entry.values));
    result.back().name = entry.name;
  }
  return result;
}

numbers download_numbers(context& ctx, const column_view& values) { return to_numbers(download(ctx, values)); }

}  // namespace warpkey::test
