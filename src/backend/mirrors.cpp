#include "backend/mirrors.h"

#include <atomic>
#include <map>
#include <mutex>

namespace overtone {
namespace {

struct Mirror;

struct Mirrors {
  std::mutex mutex;
  /// By the address after each one's last byte.
  std::map<std::uintptr_t, const Mirror*> by_end;
  std::atomic<Index> count = 0;
};

/// Never destroyed, since arrays may outlive static objects.
Mirrors& all_mirrors() {
  static auto* const all = new Mirrors;
  return *all;
}

struct Mirror {
  Mirror(DeviceArray copy, DeviceArray original)
      : copy(std::move(copy)), original(std::move(original)) {
    const std::lock_guard lock(all_mirrors().mutex);
    all_mirrors().by_end[start() + this->copy.bytes()] = this;
    ++all_mirrors().count;
  }
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  ~Mirror() {
    const std::lock_guard lock(all_mirrors().mutex);
    all_mirrors().by_end.erase(start() + copy.bytes());
    --all_mirrors().count;
  }
  std::uintptr_t start() const { return reinterpret_cast<std::uintptr_t>(copy.data.get()); }

  DeviceArray copy;
  DeviceArray original;
};

}  // namespace

DeviceArray as_mirror(DeviceArray copy, const DeviceArray& original) {
  if (copy.type != ElementType::kFloat64 || copy.size() == 0) return copy;
  copy.data = {std::make_shared<Mirror>(copy, original), copy.data.get()};
  return copy;
}

const double* twin_of(MatrixView a) {
  Mirrors& all = all_mirrors();
  if (all.count == 0) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(a.data);
  const std::lock_guard lock(all.mutex);
  const auto found = all.by_end.upper_bound(address);
  if (found == all.by_end.end() || found->second->start() > address) return nullptr;
  return static_cast<const double*>(found->second->original.data.get()) +
         (address - found->second->start()) / sizeof(double);
}

double bytes_to_send(MatrixView a) {
  return twin_of(a) != nullptr ? 0 : 8 * static_cast<double>(a.size());
}

}  // namespace overtone
