#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "overtone/matrix.h"

namespace overtone {

/// kScalar is the plain reference implementation, against which the others are checked.
enum class Device { kAuto, kCpu, kScalar, kCuda, kWebGpu };
Device parse_device(std::string_view name);
std::string_view device_name(Device device);
inline bool is_gpu(Device device) { return device == Device::kCuda || device == Device::kWebGpu; }

/// kBest is the widest that the processor has, unless OVERTONE_INSTRUCTION_SET names another.
enum class InstructionSet { kBest, kPortable, kAvx2, kAvx512 };

/// What moved between the host and a GPU during one kernel call.
struct Traffic {
  Index bytes_to_device = 0;
  Index bytes_from_device = 0;
  Index launches = 0;
  double upload_seconds = 0;
};

/// One entry of a trace.
struct KernelCall {
  std::string kernel;
  std::string device;
  std::string reason;
  std::string detail;
  double predicted_seconds = 0;
  double actual_seconds = 0;
  Traffic traffic;
  /// The GPU's leaves out starting it, and is unset if there is known to be none.
  double predicted_cpu_seconds = 0;
  std::optional<double> predicted_gpu_seconds;
  /// What Context::gpu_min_work is compared with.
  double operations = 0;
};

/// Hears about running work. Any member may be called from any thread.
class Observer {
 public:
  virtual ~Observer() = default;
  /// Polled every few milliseconds. Returning true makes the work throw Cancelled.
  virtual bool cancelled() { return false; }
  virtual void progress(std::string_view /*task*/, double /*fraction*/) {}
  virtual void warning(const std::string& /*message*/) {}
  virtual bool tracing() { return false; }
  virtual void kernel_ran(const KernelCall& /*call*/) {}
};

/// Where and how work runs. Methods read this and no global state.
struct Context {
  Device device = Device::kAuto;
  /// Zero means default_threads().
  int threads = 0;
  std::uint64_t seed = 0;
  InstructionSet instruction_set = InstructionSet::kBest;
  /// Borrowed; may be null.
  Observer* observer = nullptr;
  /// kAuto keeps work of fewer arithmetic operations on the CPU, whatever the predictions.
  double gpu_min_work = 0;

  int thread_count() const;
  /// Throws Cancelled if the observer asks for it.
  void checkpoint() const;
  void progress(std::string_view task, double fraction) const;
  void warn(const std::string& message) const;
};

inline constexpr int kMaxThreads = 1024;

/// The least of OMP_NUM_THREADS, the CPU affinity and the container's quota, unless set below.
int default_threads();
/// Zero restores the automatic choice.
void set_default_threads(int threads);

}  // namespace overtone
