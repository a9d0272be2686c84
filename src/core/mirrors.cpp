#include "core/mirrors.h"

#include <algorithm>
#include <atomic>
#include <mutex>

namespace overtone {
namespace {

/// Fewer values travel in about the time that a twin takes to make.
constexpr Index kSmallestKept = Index{1} << 17;

struct Mirror;

struct Mirrors {
  std::mutex mutex;
  std::vector<Mirror*> list;
  std::atomic<Index> count = 0;
};

/// Never destroyed, since arrays may outlive static objects.
Mirrors& all_mirrors() {
  static auto* const all = new Mirrors;
  return *all;
}

struct Mirror {
  Mirror(DeviceArray host, std::shared_ptr<void> twin)
      : host(std::move(host)), twin(std::move(twin)) {
    const std::lock_guard lock(all_mirrors().mutex);
    all_mirrors().list.push_back(this);
    ++all_mirrors().count;
  }
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  ~Mirror() {
    const std::lock_guard lock(all_mirrors().mutex);
    std::erase(all_mirrors().list, this);
    --all_mirrors().count;
  }

  const double* first() const { return static_cast<const double*>(host.data.get()); }
  bool holds(MatrixView a) const {
    return std::greater_equal()(a.data, first()) &&
           std::less_equal()(a[a.rows - 1] + a.cols, first() + host.size());
  }
  bool awaits(MatrixView a) const {
    return !twin && a.data == first() && a.stride == a.cols && a.size() == host.size();
  }

  DeviceArray host;
  std::shared_ptr<void> twin;
};

}  // namespace

DeviceArray as_mirror(DeviceArray copy, const DeviceArray& original) {
  if (copy.type != ElementType::kFloat64 || copy.size() == 0) return copy;
  copy.data = {std::make_shared<Mirror>(copy, original.data), copy.data.get()};
  return copy;
}

Unchanging::Unchanging(const Context& context, MatrixView x) {
  const bool may_travel = context.device != Device::kCpu && context.device != Device::kScalar;
  if (!may_travel || x.size() < kSmallestKept || x.stride != x.cols) return;
  mirror_ = std::make_shared<Mirror>(DeviceArray::borrow(x.data, ElementType::kFloat64, {x.size()}),
                                     nullptr);
}

std::shared_ptr<const double> twin_of(MatrixView a) {
  Mirrors& all = all_mirrors();
  if (all.count == 0 || a.empty()) return nullptr;
  const std::lock_guard lock(all.mutex);
  for (const Mirror* mirror : all.list) {
    if (!mirror->twin || !mirror->holds(a)) continue;
    const auto* twin = static_cast<const double*>(mirror->twin.get());
    return {mirror->twin, twin + (a.data - mirror->first())};
  }
  return nullptr;
}

bool awaits_twin(MatrixView a) {
  Mirrors& all = all_mirrors();
  if (all.count == 0) return false;
  const std::lock_guard lock(all.mutex);
  return std::ranges::any_of(all.list, [&](const Mirror* mirror) { return mirror->awaits(a); });
}

void set_twin(MatrixView a, const std::shared_ptr<void>& twin) {
  const std::lock_guard lock(all_mirrors().mutex);
  for (Mirror* mirror : all_mirrors().list) {
    if (mirror->awaits(a)) mirror->twin = twin;
  }
}

double bytes_to_send(MatrixView a) { return twin_of(a) ? 0 : 8 * static_cast<double>(a.size()); }

}  // namespace overtone
