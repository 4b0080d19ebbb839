// Columns that point outside their memory get an error from every operator, before anything reads through them.

#include <bit>
#include <functional>
#include <memory>
#include <vector>

#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

using std::int32_t;
using std::int64_t;

class malformed_test : public backend_test {
 protected:
  template <class T>
  std::span<const T> send(const std::vector<T>& values) {
    return kept_.emplace_back(from_host(ctx(), std::span(values))).template values<T>();
  }

  const char* letters() { return reinterpret_cast<const char*>(send(std::vector<std::uint8_t>(32, 'a')).data()); }

  /// As a key, and as a column that only comes along.
  template <class Error = invalid_argument>
  void expect_refused(const column_view& values, const std::string& cause) {
    const table_view input{{"k", send(std::vector<int32_t>(values.size))}, {"bad", values}};
    const std::vector<std::function<void()>> calls{
        [&] { distinct(ctx(), input); },
        [&] { distinct(ctx(), input, {"k"}); },
        [&] { group_by(ctx(), input, {"bad"}, {}); },
        [&] { group_by(ctx(), input, {"k"}, {{"last", "bad", agg::last}}); },
        [&] { join(ctx(), input, input.select({"k"}), {"k"}, {"k"}); },
        [&] { join_size(ctx(), input, input); },
        [&] { sort(ctx(), input, {{"k"}}); },
        [&] { argsort(ctx(), input, {{"bad"}}); },
        [&] { take(ctx(), input, input["k"]); },
        [&] { hash_partition(ctx(), input, {"bad"}, 3); },
        [&] { concat(ctx(), {input, input}); },
        [&] { to_host(ctx(), input); },
        [&] { collect(ctx(), distinct(ctx(), stream_of(input))); },
    };
    for (const auto& call : calls) {
      SCOPED_TRACE(testing::Message() << "call " << &call - calls.data());
      expect_error(is<Error>, call, {"'bad'", cause});
    }
    expect_distinct(ctx(), upload({integers("k", type_id::int32, {1, 1})}), {}, keep::first);
  }

 private:
  std::vector<column> kept_;
};

using Malformed = malformed_test;
INSTANTIATE_TEST_SUITE_P(, Malformed, testing::ValuesIn(targets({strategy::automatic})), target_name);

TEST_P(Malformed, StringOffsets) {
  expect_refused(column_view::strings(send<int32_t>({0, INT32_MAX, 4}), letters()), "offsets");
  expect_refused(column_view::strings(send<int32_t>({-8, 2, 4}), letters()), "offsets");
  expect_refused(column_view::strings(send<int32_t>({0, 2, 33}), std::span(letters(), 32)), "the end at 32");
  expect_refused(column_view::strings(send<int32_t>({0, 2}), nullptr), "the end at 0");
  column_view large(type_id::large_string, 2, letters());
  large.offsets = send<int64_t>({0, int64_t{1} << 40, 4}).data();
  expect_refused(large, "offsets");
}

TEST_P(Malformed, OneOffsetAmongMany) {
  std::vector<int32_t> offsets(100'000);
  offsets[65'536] = 1 << 30;
  const column_view values = column_view::strings(send(offsets), letters());
  expect_refused(values, "offsets");
  EXPECT_EQ(distinct_count(ctx(), {{"sound", values.slice(0, 65'535)}}), 1);
}

TEST_P(Malformed, ListOffsets) {
  const column_view elements = send<int32_t>({1, 2, 3});
  expect_refused(column_view::lists(send<int32_t>({0, 2, 4}), elements), "the end at 3");
  expect_refused(column_view::lists(send<int32_t>({0, 3, 2}), elements), "offsets");
  const column_view texts = column_view::strings(send<int32_t>({0, 9, 4}), letters());
  expect_refused(column_view::structs({{"field", column_view::lists(send<int32_t>({0, 2}), texts)}}), "offsets");
}

TEST_P(Malformed, StringViews) {
  // Each is a size, a prefix, a buffer and a place in it.
  for (const std::vector<int32_t>& view :
       {std::vector{-1, 0, 0, 0}, {20, 0, 1, 0}, {20, 0, -1, 0}, {20, 0, 0, 13}, {20, 0, 0, -1}}) {
    column_view values(type_id::string_view, 1, send(view).data());
    values.view_buffers =
        reinterpret_cast<const void* const*>(send<int64_t>({std::bit_cast<int64_t>(letters())}).data());
    values.view_buffer_count = 1;
    values.view_buffer_sizes = send<int64_t>({32}).data();
    expect_refused(values, "view");
  }
}

TEST_P(Malformed, DictionaryCodes) {
  for (const int32_t code : {2, -1, INT32_MAX}) {
    column_view values = send<int32_t>({0, code});
    values.dictionary = std::make_shared<column_view>(column_view::strings(send<int32_t>({0, 1, 2}), letters()));
    expect_refused(values, "out of range");
  }
}

TEST_P(Malformed, NestingPastTheLimit) {
  column_view values = send<int32_t>({7});
  for (int depth = 0; depth < 32; ++depth) values = column_view::structs({{"field", values}});
  EXPECT_EQ(distinct_count(ctx(), {{"deep", values}}), 1);
  expect_refused<limit_error>(column_view::structs({{"field", values}}), "32 deep");
}

}  // namespace
}  // namespace warpkey::test
