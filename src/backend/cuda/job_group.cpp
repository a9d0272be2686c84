#include "backend/cuda/job_group.h"

#include <unordered_map>

#include "backend/cuda/gemm.h"
#include "backend/cuda/transfer.h"

namespace overtone::cuda {
namespace {

/// Gathers the arrays that variants point to. An operator that several share travels once.
class VariantArrays {
 public:
  void add(const Variant& variant) {
    Places own{.columns = place(variant.columns)};
    if (!variant.scale.empty()) own.scale = place(variant.scale);
    if (variant.view != nullptr) std::tie(own.bands, own.taps) = place_once(*variant.view);
    if (variant.bank != nullptr) {
      std::tie(own.bands, own.taps) = place_once(*variant.bank);
      own.stages = place(variant.stages);
    }
    places_.push_back(own);
  }

  const Parcel<const std::byte>& parcel() const { return parcel_; }

  /// Points the task of variant i to the copy of the parcel at `base`.
  void relocate(Index i, const std::byte* base, FitTask& task) const {
    const auto move = [&]<class T>(const T*& array, Index offset) {
      if (array != nullptr) array = reinterpret_cast<const T*>(base + offset);
    };
    move(task.columns, places_[i].columns);
    move(task.scale, places_[i].scale);
    move(task.bands, places_[i].bands);
    move(task.taps, places_[i].taps);
    move(task.stages, places_[i].stages);
  }

 private:
  struct Places {
    Index columns = 0;
    Index scale = 0;
    Index bands = 0;
    Index taps = 0;
    Index stages = 0;
  };

  /// The padding lists column zero, which kernels may read and multiply by zero.
  template <class T>
  Index place(const std::vector<T>& array) {
    return parcel_.add(std::as_bytes(std::span(array)), kLanes * Index{sizeof(int)});
  }

  template <class View>
  std::pair<Index, Index> place_once(const View& view) {
    const auto [known, added] = views_.try_emplace(&view);
    if (added) known->second = {place(view.bands()), place(view.taps())};
    return known->second;
  }

  Parcel<const std::byte> parcel_;
  std::vector<Places> places_;
  std::unordered_map<const void*, std::pair<Index, Index>> views_;
};

}  // namespace

JobGroup::JobGroup(const Queue& shared, const PlsProblem& problem, const TestedSets* tested,
                   Outputs outputs, Jobs jobs)
    : queue_(shared.context()), problem_(problem), tested_(tested), outputs_(outputs), jobs_(jobs) {
  VariantArrays arrays;
  std::vector<DeviceJob> described;
  described.reserve(jobs.size());
  Index tiles = 0;
  Index rows = 0;
  for (const Job* job : jobs) {
    const Variant& variant = job->variant;
    arrays.add(variant);
    DeviceJob& own = described.emplace_back(
        DeviceJob{make_task(variant, kLanes), variant.first_split, variant.last_split});
    length_ = std::max<Index>(length_, own.task.length);
    view_length_ = std::max<Index>(view_length_, own.task.view_length);
    if (tested == nullptr) continue;
    own.first_tile = tested->first_tile(variant.first_split);
    own.last_tile = tested->first_tile(variant.last_split);
    own.error_shift = tiles - own.first_tile;
    own.prediction_shift = rows - tested->first_row(variant.first_split);
    tiles += own.last_tile - own.first_tile;
    rows += job->predictions.rows();
  }

  arrays_ = upload_parcel(queue_, arrays.parcel());
  for (Index i = 0; i < std::ssize(jobs); ++i)
    arrays.relocate(i, arrays_.data(), described[i].task);
  device_jobs_ = upload(queue_, described);
  tile_errors_ = Buffer<double>(queue_, outputs.errors ? tiles * problem.errors_per_part() : 0);
  predictions_ = Buffer<double>(queue_, rows * problem.errors_per_part());
  outcomes_ = Buffer<int>(queue_, std::ssize(jobs));
  outcomes_.fill_bytes(0x7f);
  queue_.follow(shared);
}

Index JobGroup::how_many(const PlsProblem& problem, const TestedSets* tested, Outputs outputs,
                         Jobs jobs, Index enough_fits, Index bytes) {
  Index values = 0;
  Index fits = 0;
  for (Index i = 0; i < std::ssize(jobs); ++i) {
    if (fits >= enough_fits && i % kGemmRows == 0) return i;
    const Variant& variant = jobs[i]->variant;
    fits += variant.last_split - variant.first_split;
    Index rows = jobs[i]->predictions.rows();
    if (outputs.errors) {
      rows += problem.plan.bin_count() + tested->first_tile(variant.last_split) -
              tested->first_tile(variant.first_split);
    }
    values += rows * problem.errors_per_part() + 2 * variant.width();
    if (i > 0 && values * Index{sizeof(double)} > bytes) return i;
  }
  return std::ssize(jobs);
}

void JobGroup::pool() {
  if (!outputs_.errors) return;
  const Index bins = problem_.plan.bin_count();
  const Index length = problem_.errors_per_part();
  errors_ = Buffer<double>(queue_, std::ssize(jobs_) * bins * length);
  pool_errors(queue_, device_jobs(), std::ssize(jobs_), tested_->view(), bins, length,
              tile_errors_.data(), errors_.data());
}

void JobGroup::deliver() {
  Parcel<std::byte> errors;
  Parcel<std::byte> predictions;
  const Index length = errors_.size() / std::ssize(jobs_);
  for (Job* job : jobs_) {
    Matrix& own = job->predictions;
    if (outputs_.errors) errors.add(std::as_writable_bytes(std::span(job->errors, length)));
    if (!own.empty()) predictions.add(std::as_writable_bytes(std::span(own.data(), own.size())));
  }
  download_parcel(queue_, errors_.data(), errors);
  download_parcel(queue_, predictions_.data(), predictions);
  const std::vector<int> outcomes = download(queue_, outcomes_);
  for (Index i = 0; i < std::ssize(jobs_); ++i) {
    jobs_[i]->lost = outcomes[i] == kLost ? 1 : 0;
    jobs_[i]->components = std::max(outcomes[i], 0);
  }
}

}  // namespace overtone::cuda
