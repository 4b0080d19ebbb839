#include "streams/workspace.hpp"

#include <algorithm>

#include "ops/validate.hpp"
#include "streams/allocators.hpp"
#include "streams/side_thread.hpp"
#include "warpkey/error.hpp"

namespace warpkey::detail {
namespace {

std::vector<table_view> views_of(const batches& parts) {
  std::vector<table_view> views;
  views.reserve(parts.size());
  for (const batch& part : parts) views.push_back(part.view);
  return views;
}

bool are_all_on(device where, const batches& parts) {
  return std::ranges::all_of(parts, [&](const batch& part) { return part.location == where; });
}

/// Steps would copy a dictionary into each of their results.
bool is_flat(const column_view& values) {
  return !values.dictionary &&
         std::ranges::all_of(values.children, [](const child_view& child) { return is_flat(*child.values); });
}

}  // namespace

workspace::workspace(const context& given) : ctx(given.clone()), store(context::cpu()), host_(context::cpu()) {
  backend& device = ctx.backend();
  const bool is_on_host = device.location == device::cpu();
  const i64 free = device.free_bytes();
  limit_ = std::min(device.memory_limit.value_or(INT64_MAX), std::max(free / 8 * 7, least_memory_limit));
  const i64 host_bytes = is_on_host ? limit_ : cpu::free_host_bytes();
  if (is_on_host) store = given.clone();
  // On the CPU, the limit must also cover the batches that are being read and handed on.
  store.backend().memory = spilling_allocator(
      std::make_shared<limited_allocator>(store.backend().memory, is_on_host ? limit_ / 8 : host_bytes / 2),
      device.spill_folder);
  device.memory = std::make_shared<limited_allocator>(device.memory, is_on_host ? limit_ / 8 * 5 : limit_);
  ctx.use_64_bit_indices(true);
  store.use_64_bit_indices(true);

  capacity = {std::min(device.overrides.chunk_rows, i64{1} << 30), std::min(limit_, host_bytes) / 10};
  chunk = {capacity.rows, std::min(capacity.bytes, i64{1} << 30)};
  // Shorter slices would be slow to read back.
  constexpr i64 shortest_slice = 32 << 10;
  fan_out = static_cast<i32>(std::clamp<i64>(std::min(chunk.bytes / shortest_slice, chunk.rows), 16, 4096));
}

workspace::~workspace() = default;

backend& workspace::backend_at(device where) const { return where == ctx.location() ? ctx.backend() : host_.backend(); }

void workspace::refuse_limit() const {
  throw out_of_memory(std::to_string(limit_) + " bytes of device " + to_string(ctx.location()) +
                      " are too few to work in; raise the memory limit, or free some memory");
}

batch workspace::admit(const table_view& rows, std::shared_ptr<const void> owner) {
  const bool is_on_host = !rows.columns().empty() && rows.columns().front().values.location == device::cpu();
  backend& device = is_on_host ? host_.backend() : ctx.backend();
  // Batches may share a long dictionary or list of elements, which steps must not check again and again.
  validate(device, rows, coverage::used);
  std::vector<named_view> trusted(rows.columns().begin(), rows.columns().end());
  for (named_view& own : trusted) own.values.is_trusted = true;
  return {table_view(std::move(trusted)), std::move(owner), device.location, measure(device, rows)};
}

batch workspace::adopt(table rows) {
  const auto owner = std::make_shared<const table>(std::move(rows));
  return admit(owner->view(), owner);
}

table workspace::copy(backend& target, const batches& parts) {
  if (are_all_on(parts.front().location, parts)) {
    table result = copier(backend_at(parts.front().location), target)(views_of(parts));
    // The parts may be a caller's, who is free to reuse their memory once they are dropped.
    target.wait();
    store.backend().memory->release_unused();
    return result;
  }
  batches on_host;
  for (const batch& part : parts) on_host.push_back(part.location == device::cpu() ? part : stash(part));
  return copy(target, on_host);
}

batch workspace::load(context& on, const batches& parts) {
  const batch& first = parts.front();
  const bool is_ready = parts.size() == 1 && first.location == on.location() &&
                        std::ranges::all_of(first.view.columns(), is_flat, &named_view::values);
  return is_ready ? first : adopt(copy(on.backend(), parts));
}

batch workspace::stash(const batch& rows) { return adopt(copy(store.backend(), {rows})); }

batches workspace::stash_all(batch_source rows) {
  batches result;
  for (const batch& part : rows) result.push_back(stash(part));
  return result;
}

batch_source workspace::lightened(batch_source rows) {
  for (batch part : rows) {
    if (!extent_of(part).is_within(chunk)) part = stash(part);
    co_yield std::move(part);
  }
}

batch workspace::run_in_files(const batches& parts, const step& work) {
  batch result = adopt(work(store, load(store, parts).view));
  store.backend().memory->release_unused();
  return result;
}

pending_step::~pending_step() {
  if (upload_.valid()) upload_.wait();
}

void pending_step::start_upload() {
  if (copier_ || space_.ctx.location() == device::cpu() || !are_all_on(device::cpu(), parts_)) return;
  // Memory is taken here, since an allocator may rely on the thread and the stream that it is called from.
  copier_.emplace(space_.host_.backend(), space_.ctx.backend(), copier::dictionaries::decoded, copier::uploads::later);
  try {
    uploaded_ = (*copier_)(views_of(parts_));
  } catch (const out_of_memory&) {
    return;
  }
  space_.ctx.wait();
  if (!space_.uploader_) space_.uploader_ = std::make_unique<side_thread>();
  upload_ = space_.uploader_->start(std::packaged_task<void()>([&own = *copier_] { own.upload_aside(); }));
}

std::optional<batch> pending_step::attempt(const step& work) {
  std::optional<batch> result;
  try {
    if (upload_.valid()) upload_.get();
    std::optional<table> ready = std::exchange(uploaded_, std::nullopt);
    const batch input = ready ? space_.adopt(std::move(*ready)) : space_.load(space_.ctx, parts_);
    result = space_.adopt(work(space_.ctx, input.view));
  } catch (const out_of_memory& failure) {
    if (space_.rethrow_if_final) space_.rethrow_if_final(failure);
  }
  // The parts may be a caller's, who is free to reuse their memory once they are dropped.
  space_.ctx.wait();
  space_.store.backend().memory->release_unused();
  // The gaps that steps leave in the heap would add half as much again. Closing them each time would cost as much.
  if (space_.ctx.location() == device::cpu() && ++space_.steps_ % 8 == 0) space_.ctx.backend().memory->release_unused();
  return result;
}

batch pending_step::force(const step& work) {
  std::optional<batch> result = attempt(work);
  return result ? std::move(*result) : space_.run_in_files(parts_, work);
}

}  // namespace warpkey::detail
