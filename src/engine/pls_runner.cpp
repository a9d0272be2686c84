#include "engine/pls_runner.h"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>

#include "core/mirrors.h"
#include "core/real.h"
#include "engine/pending_spectra.h"
#include "engine/pls_spectra.h"
#include "offload/plugins.h"
#include "overtone/error.h"

namespace overtone {
namespace {

/// Of setting up a call on the CPU.
constexpr double kCallOperations = 1e6;
/// Of waking the other threads, and filling their caches.
constexpr double kWakingOperations = 4e6;
/// Threads gain little on a single fit that is shorter than this.
constexpr double kLongestUnshared = 3e7;

/// The job of median width among a few spread over the list.
template <class Width>
Index typical(Index count, Width width) {
  Indices picks;
  for (Index i = 0; i < count; i += count / 16 + 1) picks.push_back(i);
  std::ranges::sort(picks, {}, width);
  return picks[picks.size() / 2];
}

}  // namespace

PlsRunner::PlsRunner(const Context& context, PlsProblem& problem)
    : context_(context),
      problem_(problem),
      costs_(problem),
      plain_forms_(problem.x.cols + 1),
      jobs_per_second_(Index{16} * context.thread_count()) {}

Work PlsRunner::work_of(const Variant& sample, Outputs outputs, Form form, double count) const {
  const double share = static_cast<double>(sample.last_split - sample.first_split) /
                       static_cast<double>(problem_.plan.size());
  const auto cost_on = [&](Device device) {
    const bool given = form != Form::kAuto && is_gpu(device) == is_gpu(placement_.device);
    return given ? costs_.cost(device, form, sample) : costs_.choose(device, sample, outputs);
  };
  const FormCost cpu = cost_on(Device::kCpu);
  const FormCost gpu = cost_on(Device::kCuda);
  const bool gpu_is_ready = shared_work_done_ && is_gpu(placement_.device);
  const bool cpu_is_ready = shared_work_done_ && !gpu_is_ready;
  const auto in_all = [&](bool ready, double setup, double variant) {
    return (ready ? 0 : setup) + count * share * variant;
  };
  const double arithmetic = in_all(gpu_is_ready, gpu.setup_arithmetic, gpu.variant_arithmetic);
  const double splits = share * real(problem_.plan.size());
  const double results =
      real(problem_.plan.bin_count() * problem_.errors_per_part()) +
      (outputs.models ? 3 * splits * real(problem_.curve_length() * sample.width()) : 0);
  // Fits on lists of rows share less of the caches than the counts allow for, unless each has a
  // copy.
  const bool lists = !problem_.plan.is_partition() && problem_.plan.size() > 1;
  const bool copied = problem_.plan.train_count(0) * sample.width() <= kLargestCopiedFit;
  const double slowdown = !lists ? 1 : copied ? 0.7 : 2;
  const bool wakes = count * splits > 1 && !cpu_is_ready;
  const double waking = wakes ? kWakingOperations / real(problem_.expected_calls) : 0;
  // A lone fit sets up in several short stages, each of which waits for its slowest thread.
  const double staged = count * splits > 1 || cpu_is_ready ? 0 : cpu.setup / 3;
  const double one_fit =
      std::min(staged + cpu.variant / real(problem_.plan.size()), kLongestUnshared);
  const double passes = in_all(gpu_is_ready, gpu.setup_passes, gpu.variant_passes);
  Work work{
      .kernel = "pls_batch",
      .cpu_operations = slowdown * in_all(cpu_is_ready, cpu.setup, 0.85 * cpu.variant),
      .gpu_operations = arithmetic,
      .gpu_traffic =
          (in_all(gpu_is_ready, gpu.setup, gpu.variant) - arithmetic) / kGpuOperationsPerByte,
      .sent = 4 * count * real(sample.width()),
      .returned = 8 * count * results,
      .launches = gpu.launches,
      .serial_operations = kCallOperations + (context_.thread_count() > 1 ? one_fit + waking : 0),
      .repeats = problem_.expected_problems};
  if (problem_.pending != nullptr) {
    problem_.pending->count_in(work, passes, true);
  } else {
    work.sent += passes * bytes_to_send(problem_.x);
  }
  return work;
}

void PlsRunner::choose_device(Outputs outputs, std::span<const Job> jobs) {
  const Index sample = typical(std::ssize(jobs), [&](Index i) { return jobs[i].variant.width(); });
  const Index count =
      problem_.actual_variants > 0 ? problem_.actual_variants : problem_.expected_variants;
  Work work = work_of(jobs[sample].variant, outputs, Form::kAuto,
                      real(std::max<Index>(count - jobs_done_, 1)));
  work.calls = std::max<Index>(problem_.expected_calls - calls_done_, 1);
  placement_ = place(context_, work);
  if (is_gpu(placement_.device)) {
    const PluginReport& gpu = open_gpu(placement_.device);
    const GpuForms forms{
        gpu.whole_float64, gpu.has_dual_form,
        gpu.streams && !stays_on_gpu(problem_.x, usable_gpu_bytes(placement_.device))};
    if (std::exchange(costs_.gpu, forms).differs_from(forms)) return choose_device(outputs, jobs);
  }
  if (problem_.form == Form::kDeflation) {
    placement_ = {&scalar_backend(), Device::kScalar, "only the scalar back end deflates"};
  }
  if (is_gpu(placement_.device)) {
    // A cautious first round would leave a GPU nearly idle for as long as many batches take.
    const double each = costs_.choose(Device::kCuda, jobs[sample].variant, outputs).variant;
    jobs_per_second_ = static_cast<Index>(open_gpu(placement_.device).peak_rate / (2 * each)) + 1;
  }
}

Index PlsRunner::jobs_per_second(Outputs outputs, std::span<const Job> jobs) {
  if (placement_.backend == nullptr) choose_device(outputs, jobs);
  return jobs_per_second_;
}

void PlsRunner::run(Outputs outputs, std::span<Job> jobs) {
  if (placement_.backend == nullptr) choose_device(outputs, jobs);
  reconsider(outputs, jobs);
  ++calls_done_;
  jobs_done_ += std::ssize(jobs);
  const auto start = std::chrono::steady_clock::now();
  const Device device = placement_.device;
  run_or_fall_back(context_, placement_, [&] {
    if (placement_.device != device) {
      jobs_per_second_ = 1;
      start_again(jobs);
    }
    try {
      run_in_forms(outputs, jobs);
    } catch (const OddValues&) {
      // The steps now give their own errors or warnings, and the GPU gets their result.
      start_again(jobs);
      pose_on_host(context_, problem_);
      run_in_forms(outputs, jobs);
    }
  });
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  const auto rate = static_cast<Index>(static_cast<double>(jobs.size()) / (taken.count() + 1e-6));
  jobs_per_second_ = std::max(jobs_per_second_, rate);
}

// A search's subsets may widen as it goes. It moves at most once, since each move sets up afresh.
void PlsRunner::reconsider(Outputs outputs, std::span<Job> jobs) {
  const bool due = std::has_single_bit(static_cast<std::size_t>(calls_done_)) &&
                   2 * calls_done_ <= problem_.expected_calls;
  const bool free = context_.device == Device::kAuto && placement_.device == Device::kCpu &&
                    placement_.failure.empty() && placement_.lack.empty();
  if (!due || !free) return;
  const Placement before = placement_;
  choose_device(outputs, jobs);
  if (is_gpu(placement_.device)) {
    start_again(jobs);
  } else {
    placement_ = before;
  }
}

void PlsRunner::start_again(std::span<Job> jobs) {
  workspace_.reset();
  shared_work_done_ = false;
  std::ranges::fill(plain_forms_, std::array<Form, 4>{});
  for (Job& job : jobs) reset(job);
}

void PlsRunner::reset(Job& job) const {
  job.lost = 0;
  job.components = problem_.components;
}

void PlsRunner::run_in_forms(Outputs outputs, std::span<Job> jobs) {
  std::array<std::vector<Job*>, 5> by_form;
  for (Job& job : jobs) {
    const Variant& variant = job.variant;
    const bool plain = !variant.has_view() && variant.rule == Rule::kNone && variant.scale.empty();
    const int kind = (variant.base != nullptr ? 1 : 0) + (outputs.models ? 2 : 0);
    Form own = Form::kAuto;
    Form& form = plain ? plain_forms_[variant.width()].at(kind) : own;
    if (form == Form::kAuto) form = costs_.choose(placement_.device, variant, outputs).form;
    by_form.at(static_cast<int>(form)).push_back(&job);
  }
  for (std::size_t form = 0; form < by_form.size(); ++form) {
    run_form(static_cast<Form>(form), outputs, by_form.at(form), "");
  }

  std::vector<Job*> lost;
  for (Job& job : jobs) {
    if (job.lost == 0) continue;
    reset(job);
    lost.push_back(&job);
  }
  run_form(Form::kData, outputs, lost, ", redone for accuracy");
}

void PlsRunner::run_form(Form form, Outputs outputs, Jobs jobs, const char* note) {
  if (jobs.empty()) return;
  const Index sample = typical(std::ssize(jobs), [&](Index i) { return jobs[i]->variant.width(); });
  const Index steps = problem_.pending != nullptr ? problem_.pending->step_count() : 0;
  const auto detail = [&] {
    return text(jobs.size(), " model(s) x ", problem_.plan.size(), " split(s) on ", problem_.x.rows,
                " x ", problem_.x.cols, steps > 0 ? text(" after ", steps, " step(s)") : "", ", ",
                form_name(form), " form", note);
  };
  run_traced(context_, placement_,
             work_of(jobs[sample]->variant, outputs, form, static_cast<double>(jobs.size())),
             detail, [&] {
               if (!workspace_) {
                 pose_on(context_, *placement_.backend, problem_);
                 workspace_ = placement_.backend->prepare(problem_);
               }
               workspace_->run(context_, form, outputs, jobs);
             });
  shared_work_done_ = true;
}

}  // namespace overtone
