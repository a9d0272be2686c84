#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace overtone::python {

/// While it shuts down, Python ends a daemon thread that asks for the GIL by unwinding it, which
/// would abort the process. Such a thread waits for the end here instead.
template <class Take>
auto take_gil_or_wait(Take take) {
  try {
    return take();
  } catch (...) {
    for (;;) pause();
  }
}

class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    take_gil_or_wait([&] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

class WithGil {
 public:
  WithGil() = default;
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = take_gil_or_wait(PyGILState_Ensure);
};

}  // namespace overtone::python
