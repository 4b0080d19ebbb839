// The native module's entry point: errors and devices.
#include <nanobind/stl/string.h>

#include <exception>
#include <new>

#include "bindings.hpp"
#include "warpkey/error.hpp"

namespace warpkey::python {
namespace {

void set_python_error(const char* class_name, const std::exception& cause) {
  PyErr_SetString(nb::module_::import_("warpkey._errors").attr(class_name).ptr(), cause.what());
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const unknown_column& cause) {
    set_python_error("UnknownColumnError", cause);
  } catch (const invalid_argument& cause) {
    set_python_error("InvalidArgumentError", cause);
  } catch (const type_error& cause) {
    set_python_error("UnsupportedTypeError", cause);
  } catch (const overflow_error& cause) {
    set_python_error("ResultOverflowError", cause);
  } catch (const table_full& cause) {
    const std::vector<std::int64_t>& rows = cause.rejected_rows();
    const nb::object errors = nb::module_::import_("warpkey._errors");
    PyErr_SetObject(
        errors.attr("TableFullError").ptr(),
        errors.attr("table_full")(cause.what(), nb::bytes(rows.data(), rows.size() * sizeof rows[0])).ptr());
  } catch (const limit_error& cause) {
    set_python_error("LimitError", cause);
  } catch (const out_of_memory& cause) {
    set_python_error("OutOfMemoryError", cause);
  } catch (const std::bad_alloc& cause) {
    set_python_error("OutOfMemoryError", cause);
  } catch (const io_error& cause) {
    set_python_error("SpillError", cause);
  } catch (const device_error& cause) {
    set_python_error("DeviceError", cause);
  } catch (const error& cause) {
    set_python_error("Error", cause);
  }
}

void bind_module(nb::module_& module) {
  // Other libraries hold exported columns until after the interpreter has shut down.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(&translate_error);

  module.attr("version") = WARPKEY_VERSION;
  module.attr("has_cuda") = WARPKEY_HAS_CUDA;
  module.def("cuda_device_count", &cuda_device_count, nb::call_guard<without_gil>());
  module.def("device_name", [](int index) { return device_name(device_at(index)); }, nb::arg("device"));

  module.def(
      "empty_cache", [](int index) { default_allocator(device_at(index))->release_unused(); },
      nb::call_guard<without_gil>());
  module.def("last_plan", [] {
    const plan_report& plan = last_plan();
    return nb::make_tuple(std::string(to_string(plan.used)), std::string(to_string(plan.width)), plan.estimated_groups,
                          plan.retries, plan.is_streamed);
  });

  auto column_class = bind_columns(module);
  bind_dlpack(module, column_class);
  bind_arrow(module);
  bind_streams(module);
  bind_operators(module);
  bind_arrays(module);
  bind_algorithms(module);
  bind_containers(module);
  bind_joins(module);
}

}  // namespace
}  // namespace warpkey::python

NB_MODULE(_native, module) { warpkey::python::bind_module(module); }
