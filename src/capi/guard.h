#pragma once

#include "overtone/c_api.h"
#include "overtone/context.h"
#include "overtone/error.h"

namespace overtone::capi {

/// Forgets the thread's last call, and returns a context that keeps this one's warnings.
Context begin_call();
/// Keeps the message of the exception in flight.
overtone_status status_of_exception() noexcept;

/// Runs action(context), and lets no exception out.
template <class Action>
overtone_status guarded(Action action) noexcept {
  try {
    action(begin_call());
    return OVERTONE_OK;
  } catch (...) {
    return status_of_exception();
  }
}

template <class T>
T* needed(T* pointer, const char* name) {
  require(pointer != nullptr, name, " is NULL");
  return pointer;
}

}  // namespace overtone::capi
