// Times batches of PLS fits on the CPU and the GPU, beside the times that the cost model predicts.
//
//   engine_timing KIND ROWS CHANNELS COMPONENTS [VARIANTS [FOLDS [FORM [DEVICES]]]]
//
// KIND is subsets, fit, search, product or distances. FORM is auto, gram or data. DEVICES is both,
// cpu or cuda.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <map>

#include "core/parallel.h"
#include "core/random.h"
#include "engine/linalg.h"
#include "engine/pls_batch.h"
#include "overtone/error.h"

namespace overtone {
namespace {

double real(Index count) { return static_cast<double>(count); }

struct Data {
  Matrix x;
  Matrix y;
};

/// Mixtures of overlapping bands on a baseline, with noise.
Data simulate(Index rows, Index channels) {
  constexpr Index kBands = 12;
  Matrix bands(kBands, channels);
  for (Index i = 0; i < bands.size(); ++i) {
    const double gap = real(i % channels) / real(channels) - (real(i / channels) + 0.5) / kBands;
    bands.data()[i] = std::exp(-gap * gap * (100 + 60 * real(i / channels)));
  }
  Data data{Matrix::unset(rows, channels), Matrix(rows, 1)};
  parallel_for({}, rows, [&](Index i) {
    Random random(0, i);
    for (Index j = 0; j < channels; ++j) data.x[i][j] = 1 + 0.03 * (random.uniform() - 0.5);
    for (Index band = 0; band < kBands; ++band) {
      const double amount = random.uniform();
      data.y[i][0] += amount * std::cos(real(band)) + 0.01 * random.normal();
      for (Index j = 0; j < channels; ++j) data.x[i][j] += amount * bands[band][j];
    }
  });
  return data;
}

/// Each fold, and then each pair of folds with a bin for either.
std::vector<Split> nested_splits(Index folds) {
  std::vector<Split> splits;
  for (Index i = 0; i < folds; ++i) splits.push_back({.held_out = {i}, .bins = {folds}});
  for (Index i = 0; i < folds; ++i) {
    for (Index j = 0; j < i; ++j) splits.push_back({.held_out = {i, j}, .bins = {j, i}});
  }
  return splits;
}

/// Gives numbers that the devices should agree on.
using Task = std::function<Matrix(const Context&)>;

Task subsets(const PlsProblem& problem) {
  const Index p = problem.x.cols;
  std::vector<char> masks(problem.expected_variants * p);
  Random random(1, 0);
  for (char& kept : masks) kept = static_cast<char>(random.below(2));
  return [=](const Context& context) {
    return PlsBatch(context, problem)
        .rmse(
            problem.expected_variants,
            [&](Index i, Variant& own) {
              use_mask(reinterpret_cast<const bool*>(masks.data()) + i * p, p, own);
            },
            "subsets");
  };
}

Task one_fit(PlsProblem problem) {
  return [=](const Context& context) mutable {
    problem.plan = FoldPlan::all_rows(problem.x.rows);
    return fit_pls(context, problem)[0].coefficients(problem.components);
  };
}

/// What a calibration asks of the engine for one preprocessing: errors, then predictions and
/// models.
Task search(PlsProblem problem) {
  const Index folds = problem.plan.size();
  const Index count = problem.expected_variants;
  problem.plan = FoldPlan::from_ids(problem.plan.fold_of_row(), nested_splits(folds));
  return [=](const Context& context) {
    const auto range = [&](Index splits) {
      return [&problem, count, splits](Index i, Variant& variant) {
        const Index quarter = problem.x.cols / 4;
        variant.use_columns(i % 2 * quarter, problem.x.cols - 3 * i / count * quarter);
        variant.last_split = splits;
      };
    };
    PlsBatch batch(context, problem);
    Matrix errors = batch.rmse(count, range(problem.plan.size()));
    batch.run(count, {.predictions = true}, range(folds),
              [&](Index i, Job& job) { errors[i][0] = job.predictions[0][problem.components]; });
    batch.run(count, {.models = true}, range(1),
              [&](Index i, Job& job) { errors[i][1] = job.fits[0].y_loadings[0][0]; });
    return errors;
  };
}

Task cross_products(const PlsProblem& problem) {
  return
      [x = problem.x](const Context& context) { return product(context, x, x, Transpose::kYes); };
}

Task distances(const PlsProblem& problem) {
  return [x = problem.x](const Context& context) { return squared_distances(context, x, x); };
}

struct Trace final : Observer {
  bool tracing() override { return true; }
  void kernel_ran(const KernelCall& call) override { calls.push_back(call); }
  std::vector<KernelCall> calls;
};

/// Prints the median of the runs that fit in 0.4 s, after one that warms the device.
Matrix measure(const Task& task, Device device) {
  Matrix result;
  const auto time = [&](Trace& trace) {
    const auto start = std::chrono::steady_clock::now();
    result = task({.device = device, .observer = &trace});
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  Trace cold;
  const double first = time(cold);
  std::multimap<double, Trace> runs;
  for (double total = 0; total < 0.4 && runs.size() < 21;) {
    Trace trace;
    const double taken = time(trace);
    total += taken;
    runs.emplace(taken, trace);
  }
  const auto& [seconds, trace] = *std::next(runs.begin(), std::ssize(runs) / 2);
  std::printf("  %s: %.2f ms (best %.2f, first %.0f)\n", device_name(device).data(), 1e3 * seconds,
              1e3 * runs.begin()->first, 1e3 * first);
  for (const KernelCall& call : trace.calls) {
    std::printf("    %.2f ms, predicted %.2f", 1e3 * call.actual_seconds,
                1e3 * call.predicted_seconds);
    const Traffic& moved = call.traffic;
    if (moved.launches > 0) {
      std::printf(", upload %.2f ms at %.1f GB/s", 1e3 * moved.upload_seconds,
                  real(moved.bytes_to_device) / moved.upload_seconds / 1e9);
    }
    std::printf(": %s\n", call.detail.substr(0, call.detail.find(';')).c_str());
  }
  return result;
}

double relative_difference(const Matrix& a, const Matrix& b) {
  double gap = 0;
  double size = 0;
  for (Index i = 0; i < a.size(); ++i) {
    gap += std::pow(a.data()[i] - b.data()[i], 2);
    size += std::pow(b.data()[i], 2);
  }
  return std::sqrt(gap / size);
}

void run(std::vector<std::string> words) {
  const std::vector<std::string> defaults{"1", "5", "auto", "both"};
  require(words.size() >= 4 && words.size() <= 8,
          "usage: engine_timing subsets|fit|search|product|distances ROWS CHANNELS COMPONENTS "
          "[VARIANTS [FOLDS [auto|gram|data [both|cpu|cuda]]]]");
  words.insert(words.end(), defaults.begin() + std::ssize(words) - 4, defaults.end());
  const auto number = [&](int i) { return Index{std::stol(words[i])}; };
  const std::map<std::string, Form> forms{
      {"auto", Form::kAuto}, {"gram", Form::kGram}, {"data", Form::kData}};
  const std::map<std::string, std::function<Task(const PlsProblem&)>> kinds{
      {"subsets", subsets},
      {"fit", one_fit},
      {"search", search},
      {"product", cross_products},
      {"distances", distances}};

  const Data data = simulate(number(1), number(2));
  const Task task =
      kinds.at(words[0])({.x = data.x,
                          .y = data.y,
                          .plan = FoldPlan::from_ids(random_folds(number(1), {}, number(5), 0)),
                          .components = number(3),
                          .form = forms.at(words[6]),
                          .expected_variants = number(4)});
  for (const std::string& word : words) std::printf("%s ", word.c_str());
  std::printf("\n");
  if (words[7] != "both") {
    measure(task, parse_device(words[7]));
    return;
  }
  const Matrix on_gpu = measure(task, Device::kCuda);
  std::printf("  relative difference: %.1e\n",
              relative_difference(on_gpu, measure(task, Device::kCpu)));
}

}  // namespace
}  // namespace overtone

int main(int count, char** words) {
  try {
    overtone::run({words + 1, words + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
