#include "placement.hpp"

#include <nanobind/ndarray.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace warpkey::python {

// The layouts of DLPack 1.3: https://dmlc.github.io/dlpack/latest/c_api.html

struct dlpack_version {
  std::uint32_t major;
  std::uint32_t minor;
};

struct managed_tensor {
  dlpack_version version;
  void* manager;
  void (*deleter)(managed_tensor* self);
  std::uint64_t flags;
  nb::dlpack::dltensor tensor;
};

struct exchange_api {
  dlpack_version version;
  const exchange_api* older;
  int (*allocate)(nb::dlpack::dltensor* prototype, managed_tensor** result, void* error_context,
                  void (*set_error)(void* error_context, const char* kind, const char* message));
  void* conversions[3];
  int (*current_stream)(std::int32_t device_type, std::int32_t device_index, void** stream);
};

namespace {

struct free_tensor {
  void operator()(managed_tensor* tensor) const {
    if (tensor->deleter != nullptr) tensor->deleter(tensor);
  }
};

/// The blocks that libraries have lent us. It is never destroyed, since results may outlive the module.
struct lent_blocks {
  std::mutex mutex;
  std::map<const void*, std::unique_ptr<managed_tensor, free_tensor>> tensors;

  static lent_blocks& get() {
    static auto* const instance = new lent_blocks;
    return *instance;
  }
};

/// It allocates for the calling thread's current stream, which is the one that the call runs on, and takes no GIL.
class library_allocator final : public allocator {
 public:
  library_allocator(const exchange_api& library, int index) : library_(library), index_(index) {}

  void* allocate(std::size_t bytes, stream_handle /*stream*/) override {
    auto length = static_cast<std::int64_t>(bytes);
    nb::dlpack::dltensor prototype{
        .device = {nb::device::cuda::value, index_}, .ndim = 1, .dtype = nb::dtype<std::uint8_t>(), .shape = &length};
    managed_tensor* made = nullptr;
    if (library_.allocate(&prototype, &made, nullptr, [](void*, const char*, const char*) {}) != 0) return nullptr;
    std::unique_ptr<managed_tensor, free_tensor> owner(made);
    void* const memory = static_cast<std::byte*>(made->tensor.data) + made->tensor.byte_offset;
    lent_blocks& blocks = lent_blocks::get();
    const std::scoped_lock lock(blocks.mutex);
    blocks.tensors.emplace(memory, std::move(owner));
    return memory;
  }

  void deallocate(void* memory, std::size_t /*bytes*/, stream_handle /*stream*/) noexcept override {
    lent_blocks& blocks = lent_blocks::get();
    std::unique_lock lock(blocks.mutex);
    const auto freed = blocks.tensors.extract(memory);
    lock.unlock();
  }

 private:
  const exchange_api& library_;
  int index_;
};

/// Our pool. Before it fails, it asks the array libraries for the memory that they keep unused.
class pool_allocator final : public allocator {
 public:
  explicit pool_allocator(device where) : pool_(default_allocator(where)) {}

  void* allocate(std::size_t bytes, stream_handle stream) override {
    if (void* const memory = pool_->allocate(bytes, stream)) return memory;
    {
      const with_gil lock;
      nb::module_::import_("warpkey._libraries").attr("empty_their_caches")();
    }
    return pool_->allocate(bytes, stream);
  }

  void deallocate(void* memory, std::size_t bytes, stream_handle stream) noexcept override {
    pool_->deallocate(memory, bytes, stream);
  }

 private:
  std::shared_ptr<allocator> pool_;
};

}  // namespace

stream_handle placement::stream() const {
  void* current = nullptr;
  if (library != nullptr && location != device::cpu() &&
      library->current_stream(nb::device::cuda::value, location.index, &current) != 0)
    throw nb::python_error();
  return static_cast<stream_handle>(current);
}

context placement::new_context(stream_handle stream) const {
  if (location == device::cpu()) return context::cpu();
  if (library == nullptr) return context::on(location, stream, std::make_shared<pool_allocator>(location));
  return context::on(location, stream, std::make_shared<library_allocator>(*library, location.index));
}

void placement::settle() const {
  // Where a library is on the default stream, so is every call.
  if (location == device::cpu() || (library != nullptr && stream() == nullptr)) return;
  run_on(*this, [](context&) { return true; });
}

const exchange_api* exchange_api_in(nb::handle capsule) {
  constexpr const char* name = "dlpack_exchange_api";
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  const auto* api = static_cast<const exchange_api*>(PyCapsule_GetPointer(capsule.ptr(), name));
  while (api != nullptr && api->version.major != 1) api = api->older;
  return api;
}

bool is_library_memory(const void* address) {
  lent_blocks& blocks = lent_blocks::get();
  const std::scoped_lock lock(blocks.mutex);
  return blocks.tensors.contains(address);
}

plan_report& last_plan() {
  thread_local plan_report report;
  return report;
}

}  // namespace warpkey::python
