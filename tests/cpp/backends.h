#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <mutex>

#include "backend/cpu/kernels.h"
#include "backend/pls_problem.h"
#include "offload/plugins.h"

namespace overtone::testing {

inline constexpr Context kPlain{.device = Device::kScalar};

class Recorder final : public Observer {
 public:
  bool tracing() override { return true; }
  void kernel_ran(const KernelCall& call) override {
    const std::lock_guard lock(mutex_);
    calls.push_back(call);
  }
  void warning(const std::string& message) override {
    const std::lock_guard lock(mutex_);
    warnings.push_back(message);
  }

  std::vector<KernelCall> calls;
  std::vector<std::string> warnings;

 private:
  std::mutex mutex_;
};

/// Sets an environment variable within a scope.
class Variable {
 public:
  Variable(const char* name, const char* value) : name_(name) { setenv(name, value, 1); }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { unsetenv(name_); }

 private:
  const char* name_;
};

/// Whether float64 is in pairs of float32 there.
inline bool has_pairs(Device device) { return is_gpu(device) && !open_gpu(device).whole_float64; }

struct Target {
  const char* name;
  Device device;
  InstructionSet set = InstructionSet::kBest;
  Form form = Form::kAuto;
};

/// Runs a test on one back end, if the machine has it. With OVERTONE_TEST_CUDA or
/// OVERTONE_TEST_WEBGPU set, the lack of that GPU is a failure.
class OnBackend : public ::testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    const Target& target = GetParam();
    context = {.device = target.device, .threads = 3, .instruction_set = target.set};
    if (target.set != InstructionSet::kBest && !cpu::has_instruction_set(target.set)) {
      GTEST_SKIP() << "this processor lacks the instruction set";
    }
    if (is_gpu(target.device) && open_gpu(target.device).backend == nullptr) {
      const char* insists =
          target.device == Device::kCuda ? "OVERTONE_TEST_CUDA" : "OVERTONE_TEST_WEBGPU";
      ASSERT_EQ(std::getenv(insists), nullptr) << open_gpu(target.device).description;
      GTEST_SKIP() << open_gpu(target.device).description;
    }
    if (target.form == Form::kGram && has_pairs(target.device)) GTEST_SKIP() << "pairs lack it";
  }

  Context context;
};

inline std::string target_name(const ::testing::TestParamInfo<Target>& info) {
  const Target& target = info.param;
  return target.name +
         (target.form == Form::kAuto ? "" : "_" + std::string(form_name(target.form)));
}

inline std::vector<Target> every_backend() {
  return {{"scalar", Device::kScalar},
          {"portable", Device::kCpu, InstructionSet::kPortable},
          {"avx2", Device::kCpu, InstructionSet::kAvx2},
          {"avx512", Device::kCpu, InstructionSet::kAvx512},
          {"cuda", Device::kCuda},
          {"webgpu", Device::kWebGpu}};
}

inline std::vector<Target> every_instruction_set() {
  std::vector<Target> targets = every_backend();
  std::erase_if(targets, [](const Target& target) { return target.device != Device::kCpu; });
  return targets;
}

inline std::vector<Target> every_form() {
  std::vector<Target> targets;
  for (Target target : every_backend()) {
    if (target.device == Device::kScalar) targets.push_back(target);
    for (const Form form : {Form::kGram, Form::kData, Form::kDual}) {
      target.form = form;
      const bool lacking = target.device == Device::kWebGpu && form == Form::kDual;
      if (target.device != Device::kScalar && !lacking) targets.push_back(target);
    }
  }
  return targets;
}

}  // namespace overtone::testing
