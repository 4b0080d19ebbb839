// Gives up and takes the GIL, in a way that daemon threads survive.
#pragma once

#include <Python.h>
#include <unistd.h>

namespace warpkey::python {

/// Whether Python is shutting down, and this thread is not the one that does it.
inline bool is_shut_out() { return Py_IsInitialized() == 0 && PyGILState_GetThisThreadState() == nullptr; }

[[noreturn]] inline void sleep_until_exit() {
  for (;;) pause();
}

/// Calls a C function that may take the GIL. During shutdown, Python before 3.14 ends a daemon thread there by
/// unwinding it, which C++ frames turn into an abort. This stops the thread instead, as later versions do.
template <class Call>
auto unless_exiting(const Call& call) noexcept {
  if (is_shut_out()) sleep_until_exit();
  try {
    return call();
  } catch (...) {
    sleep_until_exit();
  }
}

class without_gil {
 public:
  without_gil() : state_(PyEval_SaveThread()) {}

  without_gil(const without_gil&) = delete;
  without_gil& operator=(const without_gil&) = delete;

  ~without_gil() {
    unless_exiting([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

class with_gil {
 public:
  with_gil() : state_(unless_exiting([] { return PyGILState_Ensure(); })) {}

  with_gil(const with_gil&) = delete;
  with_gil& operator=(const with_gil&) = delete;

  ~with_gil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

}  // namespace warpkey::python
