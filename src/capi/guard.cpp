#include "capi/guard.h"

#include <array>
#include <cstdio>
#include <mutex>

namespace overtone::capi {
namespace {

struct LastCall final : Observer {
  void warning(const std::string& message) override {
    const std::lock_guard lock(mutex);
    warnings += text(warnings.empty() ? "" : "\n", message);
  }

  std::mutex mutex;
  std::string warnings;
  /// Of a fixed size, so that running out of memory can be reported too.
  std::array<char, 8192> error{};
};

LastCall& last_call() {
  thread_local LastCall call;
  return call;
}

overtone_status failed(overtone_status status, const char* message) {
  std::snprintf(last_call().error.data(), last_call().error.size(), "%s", message);
  return status;
}

}  // namespace

Context begin_call() {
  LastCall& call = last_call();
  call.warnings.clear();
  call.error[0] = '\0';
  return {.observer = &call};
}

overtone_status status_of_exception() noexcept {
  try {
    throw;
  } catch (const InvalidInput& error) {
    return failed(OVERTONE_INVALID_INPUT, error.what());
  } catch (const FileError& error) {
    return failed(OVERTONE_FILE_ERROR, error.what());
  } catch (const DeviceError& error) {
    return failed(OVERTONE_DEVICE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return failed(OVERTONE_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return failed(OVERTONE_INTERNAL_ERROR, error.what());
  } catch (...) {
    return failed(OVERTONE_INTERNAL_ERROR, "an unknown exception");
  }
}

}  // namespace overtone::capi

const char* overtone_last_error() { return overtone::capi::last_call().error.data(); }
const char* overtone_last_warnings() { return overtone::capi::last_call().warnings.c_str(); }
