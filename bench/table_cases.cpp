#include "table_cases.hpp"

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "boost_map.hpp"
#include "cuco_map.hpp"
#include "device_array.hpp"
#include "mix.hpp"
#include "ref_kernels.hpp"
#include "warpkey/warpkey.hpp"

namespace warpkey::bench {
namespace {

using std::int32_t;
using std::int64_t;

struct table_shape {
  int64_t keys;
  /// Of the batch that is timed.
  int64_t rows;
  /// 0 for a table that starts empty and grows.
  double load;
  double hits = 1;

  [[nodiscard]] table_options options() const { return load == 0 ? table_options{} : table_options{keys, false, load}; }

  /// Rows take the keys in turn for as long as they last, if that is for most of them. The rest draw theirs at random.
  [[nodiscard]] int64_t id_to_insert(int64_t row) const {
    return row < keys && keys <= rows && 2 * keys > rows ? row : random_id(row);
  }

  [[nodiscard]] int64_t id_to_find(int64_t row) const {
    return random_id(row) + (random_fraction(sequence::hot_rows, row) < hits ? 0 : keys);
  }

  [[nodiscard]] int64_t random_id(int64_t row) const {
    return static_cast<int64_t>(random_bits(sequence::ids, row) % keys);
  }
};

/// Spread over the type's range. None is -1, which cuCollections reserves.
template <class T>
T key_of(int64_t id) {
  const auto key = static_cast<T>(mix<8 * sizeof(T)>::apply(id));
  return key != -1 ? key : static_cast<T>(mix<8 * sizeof(T)>::apply(INT32_MAX));
}

template <class T, class Make>
device_array<T> make_array(context& ctx, int64_t size, const Make& make) {
  return {ctx, tabulate(size, [&](int64_t row) { return static_cast<T>(make(row)); })};
}

/// Rows whose values are their numbers, and what a table should make of them.
template <class T>
class batch_workload : public workload {
 public:
  batch_workload(context& ctx, const table_shape& shape)
      : shape_(shape),
        keys_(make_array<T>(ctx, shape.rows, [&](int64_t row) { return key_of<T>(shape.id_to_insert(row)); })),
        values_(make_array<T>(ctx, shape.rows, [](int64_t row) { return row; })) {}

  [[nodiscard]] int64_t rows() const final { return shape_.rows; }

 protected:
  /// For each id, its rows folded in order, or -1.
  template <class Fold>
  [[nodiscard]] host_array<T> folded_rows(const Fold& fold) const {
    if (shape_.rows == shape_.keys) return tabulate(rows(), [](int64_t row) { return static_cast<T>(row); });
    host_array<T> values = tabulate(shape_.keys, [](int64_t /*id*/) { return T{-1}; });
    for (int64_t row = 0; row < rows(); ++row) {
      T& value = values[shape_.id_to_insert(row)];
      value = value == -1 ? static_cast<T>(row) : fold(value, static_cast<T>(row));
    }
    return values;
  }

  [[nodiscard]] host_array<T> first_rows() const { return folded_rows(minimum{}); }

  [[nodiscard]] static int64_t present(const host_array<T>& values) {
    return count_where(values.size(), [&](int64_t id) { return values[id] != -1; });
  }

  table_shape shape_;
  device_array<T> keys_;
  device_array<T> values_;
};

/// A ref is used from a kernel, so on the CPU its cases time the bulk call.
enum class way : std::uint8_t { bulk, adding, by_ref, after_churn };

bool is_on_gpu(const context& ctx) { return ctx.location().kind == device_kind::cuda; }

template <class T, way Way = way::bulk>
class map_insert final : public batch_workload<T> {
 public:
  map_insert(context& ctx, const table_shape& shape) : batch_workload<T>(ctx, shape), map_(ctx, shape.options()) {}

  void reset(context& /*ctx*/) override {
    if (this->shape_.load != 0) return;
    map_.clear();
    map_.rehash(0);
  }

  void run([[maybe_unused]] context& ctx) override {
    map_.clear();
    if constexpr (Way == way::by_ref && built_with_cuda) {
      if (is_on_gpu(ctx)) return insert_by_ref(map_, this->keys_, this->values_);
    }
    Way == way::adding ? map_.insert_or_apply(this->keys_.span(), this->values_.span(), plus{})
                       : map_.insert(this->keys_.span(), this->values_.span());
  }

  void check(context& ctx) const override {
    const host_array<T> expected = Way == way::adding ? this->folded_rows(plus{}) : this->first_rows();
    const auto found = make_array<T>(ctx, expected.size(), key_of<T>);
    map_.find(found.span(), found.span(), T{-1});
    const device_array<T> values = found.on_host(ctx);
    require_of_each_row(values.size(), "has a wrong value", [&](int64_t id) { return values[id] == expected[id]; });
    require(map_.size() == this->present(expected), "a wrong size");
  }

  [[nodiscard]] std::vector<peer_call> peers() override {
    if (Way == way::adding || this->shape_.load == 0) return {};
    return cuco_calls<T>(this->shape_.keys, this->shape_.load,
                         [this](cuco_map<T>& peer) { peer.clear_and_insert(this->keys_, this->values_); });
  }

  [[nodiscard]] std::vector<peer_call> cpu_peers() override {
    if (Way != way::bulk || this->shape_.load == 0) return {};
    return boost_calls<T>(this->shape_.keys, this->keys_.span(), this->values_.span());
  }

 private:
  hash_map<T, T> map_;
};

/// A map from each key to its id.
template <class T>
class filled_map : public workload {
 public:
  filled_map(context& ctx, const table_shape& shape)
      : shape_(shape),
        keys_(make_array<T>(ctx, shape.keys, key_of<T>)),
        ids_(make_array<T>(ctx, shape.keys, [](int64_t id) { return id; })),
        map_(ctx, shape.options()) {
    map_.insert(keys_.span(), ids_.span());
  }

  [[nodiscard]] int64_t rows() const final { return shape_.rows; }

 protected:
  template <class Call>
  std::vector<peer_call> filled_peers(const Call& call) {
    return cuco_calls<T>(shape_.keys, shape_.load, call,
                         [this](cuco_map<T>& peer) { peer.clear_and_insert(keys_, ids_); });
  }

  table_shape shape_;
  device_array<T> keys_;
  device_array<T> ids_;
  hash_map<T, T> map_;
};

/// `find`, or with a `Result` of bool `contains`.
template <class T, class Result, way Way = way::bulk>
class map_lookup final : public filled_map<T> {
 public:
  map_lookup(context& ctx, const table_shape& shape)
      : filled_map<T>(ctx, shape),
        wanted_(make_array<T>(ctx, shape.rows, [&](int64_t row) { return key_of<T>(shape.id_to_find(row)); })),
        results_(ctx, shape.rows) {
    if (Way == way::after_churn) churn(ctx);
  }

  void run([[maybe_unused]] context& ctx) override {
    if constexpr (Way == way::by_ref && built_with_cuda) {
      if (is_on_gpu(ctx)) return find_by_ref(this->map_, wanted_, results_);
    }
    if constexpr (std::is_same_v<Result, bool>) {
      this->map_.contains(wanted_.span(), results_.span());
    } else {
      this->map_.find(wanted_.span(), results_.span(), T{-1});
    }
  }

  void check(context& ctx) const override {
    const device_array<Result> results = results_.on_host(ctx);
    require_of_each_row(results.size(), "has a wrong answer", [&](int64_t row) {
      const int64_t id = this->shape_.id_to_find(row);
      const bool is_hit = id < this->shape_.keys;
      return results[row] == (std::is_same_v<Result, bool> ? is_hit : is_hit ? id : -1);
    });
  }

  [[nodiscard]] std::vector<peer_call> peers() override {
    if (Way == way::after_churn) return {};
    return this->filled_peers([this](cuco_map<T>& peer) { peer.look_up(wanted_, results_); });
  }

  [[nodiscard]] std::vector<peer_call> cpu_peers() override {
    if (Way != way::bulk) return {};
    return boost_calls<T>(this->shape_.keys, this->keys_.span(), this->ids_.span(), wanted_.span());
  }

 private:
  /// Replaces all keys twenty times over, a fiftieth at a time, and ends with those that it began with.
  void churn(context& ctx) {
    constexpr int64_t parts = 50;
    constexpr int64_t rounds = 20;
    const int64_t keys = this->shape_.keys;
    for (int64_t step = 0; step < rounds * parts; ++step) {
      const int64_t first = keys * (step % parts) / parts;
      const int64_t count = (keys * ((step % parts) + 1) / parts) - first;
      const auto keys_of = [&](int64_t round) {
        return make_array<T>(ctx, count,
                             [&](int64_t at) { return key_of<T>((round % rounds * 2 * keys) + first + at); });
      };
      this->map_.erase(keys_of(step / parts).span());
      this->map_.insert(keys_of((step / parts) + 1).span(), this->ids_.span().subspan(first, count));
    }
  }

  device_array<T> wanted_;
  device_array<Result> results_;
};

template <class T>
host_array<T> copy_to_host(context& ctx, const owned_array<T>& items) {
  const column copy = to_host(ctx, items.span());
  return tabulate(copy.size(), [values = copy.values<T>()](int64_t at) { return values[at]; });
}

template <class T>
class map_retrieve_all final : public filled_map<T> {
 public:
  using filled_map<T>::filled_map;

  /// Erasing nothing makes the host forget the size, so that each run must ask the device for it.
  void reset(context& /*ctx*/) override {
    all_ = {};
    this->map_.erase(std::span<const T>());
  }

  void run(context& /*ctx*/) override { all_ = this->map_.retrieve_all(); }

  void check(context& ctx) const override {
    const host_array<T> keys = copy_to_host(ctx, all_.keys);
    const host_array<T> ids = copy_to_host(ctx, all_.values);
    require(keys.size() == this->shape_.keys, "a wrong number of items");
    require_of_each_row(keys.size(), "has another's key", [&](int64_t at) { return keys[at] == key_of<T>(ids[at]); });
    require(distinct_count(ctx, {{"id", all_.values.span()}}) == keys.size(), "repeated items");
  }

  [[nodiscard]] std::vector<peer_call> peers() override {
    return this->filled_peers([this](cuco_map<T>& peer) { peer.retrieve_all(this->keys_, this->ids_); });
  }

 private:
  items<T, T> all_;
};

/// Fills a multimap, and retrieves the values of every key.
class multimap_round_trip final : public batch_workload<int64_t> {
 public:
  multimap_round_trip(context& ctx, const table_shape& shape)
      : batch_workload(ctx, shape), wanted_(make_array<int64_t>(ctx, shape.keys, key_of<int64_t>)) {}

  void reset(context& /*ctx*/) override { found_ = {}; }

  void run(context& ctx) override {
    hash_multimap<int64_t, int64_t> map(ctx);
    map.insert(keys_.span(), values_.span());
    found_ = map.retrieve(wanted_.span());
  }

  void check(context& ctx) const override {
    const host_array<int64_t> ids = copy_to_host(ctx, found_.rows);
    const host_array<int64_t> sources = copy_to_host(ctx, found_.values);
    require_of_each_row(ids.size(), "has another's value",
                        [&](int64_t at) { return shape_.id_to_insert(sources[at]) == ids[at]; });
    require(ids.size() == rows(), "a wrong number of values");
    require(distinct_count(ctx, {{"row", found_.values.span()}}) == rows(), "repeated values");
  }

 private:
  device_array<int64_t> wanted_;
  matches<int64_t> found_;
};

class index_numbering final : public batch_workload<int64_t> {
 public:
  using batch_workload::batch_workload;

  void run(context& ctx) override { key_index<int64_t>(ctx).get_or_add(keys_.span(), values_.span()); }

  void check(context& ctx) const override {
    const device_array<int64_t> given = values_.on_host(ctx);
    const host_array<int64_t> first = first_rows();
    for (int64_t row = 0, next = 0; row < rows(); ++row) {
      const int64_t leader = first[shape_.id_to_insert(row)];
      require(given[row] == (leader == row ? next++ : given[leader]), "a wrong number");
    }
  }
};

class bloom_round_trip final : public batch_workload<int64_t> {
 public:
  bloom_round_trip(context& ctx, const table_shape& shape) : batch_workload(ctx, shape), found_(ctx, shape.rows) {}

  void run(context& ctx) override {
    bloom_filter<int64_t> filter(ctx, shape_.keys);
    filter.add(keys_.span());
    filter.contains(keys_.span(), found_.span());
  }

  void check(context& ctx) const override {
    const device_array<bool> found = found_.on_host(ctx);
    require_of_each_row(rows(), "was not found", [&](int64_t row) { return found[row]; });
  }

 private:
  device_array<bool> found_;
};

class distinct_estimate final : public batch_workload<int64_t> {
 public:
  using batch_workload::batch_workload;

  void run(context& ctx) override {
    hyperloglog<int64_t> seen(ctx);
    seen.add(keys_.span());
    estimate_ = seen.estimate();
  }

  void check(context& /*ctx*/) const override {
    require(std::abs((estimate_ / static_cast<double>(present(first_rows()))) - 1) < 0.04, "a wrong estimate");
  }

 private:
  double estimate_ = 0;
};

struct table_case {
  double keys;
  double rows;
  double load = 0;
  double hits = 1;
  std::optional<double> recorded_ms = {};
  std::optional<double> target_ms = {};
};

template <class Workload>
bench_case timed(const std::string& name, const table_case& of) {
  const auto percent = [](double share) { return std::to_string(std::lround(100 * share)); };
  return {.name = std::string(of.target_ms ? "" : "sweep/") + "table/" + name + "/n" + short_number(of.rows) + "/k" +
                  short_number(of.keys) + (of.load != 0 ? "/load" + percent(of.load) : "") +
                  (of.hits != 1 ? "/hits" + percent(of.hits) : ""),
          .recorded_peer = of.recorded_ms ? std::optional(peer_time{"cuCollections", *of.recorded_ms}) : std::nullopt,
          .target_ms = of.target_ms,
          .prepare = [=](workshop& shop) {
            return std::make_unique<Workload>(
                shop.ctx, table_shape{shop.scaled(of.keys), shop.scaled(of.rows), of.load, of.hits});
          }};
}

}  // namespace

std::vector<bench_case> table_cases() {
  using find64 = map_lookup<int64_t, int64_t>;
  using contains64 = map_lookup<int64_t, bool>;
  return {
      timed<map_insert<int64_t>>("insert/int64", {1e8, 1e8, 0.5, 1, 9.86, 4.9}),
      timed<map_insert<int32_t>>("insert/int32", {1e8, 1e8, 0.5, 1, 8.97, 3.6}),
      timed<map_insert<int64_t>>("insert/int64", {1e8, 1e8, 0.9, 1, 15.1, 5.5}),
      timed<find64>("find/int64", {1e8, 1e8, 0.5, 1, 5.01, 4.0}),
      timed<find64>("find/int64", {1e8, 1e8, 0.9, 1, 13.4, 6.0}),
      timed<contains64>("contains/int64", {1e8, 1e8, 0.9, 0.05, 53.6, 6.0}),
      timed<map_lookup<int32_t, int32_t>>("find/int32", {1e6, 1e8, 0.5, 1, 1.40, 1.15}),
      timed<map_retrieve_all<int64_t>>("retrieve_all/int64", {1e8, 1e8, 0.5, 1, 2.80, 1.9}),
      timed<map_retrieve_all<int32_t>>("retrieve_all/int32", {1e6, 1e6, 0.5, 1, 0.082, 0.030}),

      timed<map_insert<int64_t>>("insert/int64", {1e4, 1e4, 0.75}),
      timed<map_insert<int64_t>>("insert/int64", {3e5, 3e5, 0.75}),
      timed<map_insert<int64_t>>("insert/int64", {1e6, 1e6, 0.75}),
      timed<map_insert<int64_t>>("insert/int64", {1e7, 1e7, 0.75}),
      timed<map_insert<int64_t>>("insert/int64", {1e8, 1e7, 0.75}),
      timed<map_insert<int64_t>>("insert/int64", {1e8, 9e7, 0.75}),
      timed<map_insert<int64_t>>("insert/int64", {9999e4, 1e8, 0.75}),
      timed<map_insert<int64_t>>("insert/int64", {995e5, 1e8, 0.75}),
      timed<map_insert<int64_t>>("insert/int64", {1e6, 1e8, 0.75}),
      timed<map_insert<int64_t>>("insert/int64", {1e8, 1e8}),
      timed<map_insert<int64_t>>("insert/int64", {1e7, 1e8}),
      timed<map_insert<int64_t, way::adding>>("sum/int64", {100, 1e8}),
      timed<map_insert<int64_t, way::adding>>("sum/int64", {1e6, 1e8}),
      timed<find64>("find/int64", {1e4, 1e4, 0.75}),
      timed<find64>("find/int64", {1e6, 1e8, 0.75}),
      timed<find64>("find/int64", {1e8, 1e8, 0.75}),
      timed<contains64>("contains/int64", {1e8, 1e8, 0.5, 0.05}),
      timed<contains64>("contains/int64", {1e6, 1e8, 0.75, 0.5}),
      timed<map_lookup<int64_t, bool, way::after_churn>>("contains_after_churn/int64", {1e6, 1e8, 0.75, 0.5}),
      timed<map_insert<int64_t, way::by_ref>>("ref_insert/int64", {1e8, 1e8, 0.5}),
      timed<map_insert<int64_t, way::by_ref>>("ref_insert/int64", {1e6, 1e6, 0.5}),
      timed<map_lookup<int64_t, int64_t, way::by_ref>>("ref_find/int64", {1e8, 1e8, 0.5}),
      timed<multimap_round_trip>("multimap/int64", {16, 1e7}),
      timed<multimap_round_trip>("multimap/int64", {1e7, 1e7}),
      timed<index_numbering>("key_index/int64", {1e6, 1e7}),
      timed<bloom_round_trip>("bloom/int64", {1e7, 1e8}),
      timed<distinct_estimate>("hyperloglog/int64", {1e8, 1e8}),
  };
}

}  // namespace warpkey::bench
