#pragma once

// A variant that differs little from its base takes its products from the base's matrix, and
// corrects them for the columns that it adds or drops.

#include <algorithm>

#include "backend/cpu/pls_forms.h"

namespace overtone::cpu {

/// A task that only lists columns, to gather their sub-matrix.
inline FitTask task_of_columns(const std::vector<int>& columns, int lanes) {
  const int width = static_cast<int>(columns.size());
  return {.columns = columns.data(), .width = width, .length = (width + lanes - 1) / lanes * lanes};
}

/// How a variant's columns differ from its base's.
struct Departure {
  /// Columns that both have, by their places in each.
  struct Stretch {
    int own;
    int base;
    int count;
  };

  void find(const Variant& variant) {
    const std::vector<int>& base = *variant.base;
    const std::vector<int>& own = variant.columns;
    shared.clear();
    added.clear();
    dropped.clear();
    for (int i = 0, j = 0; i < std::ssize(own) || j < std::ssize(base);) {
      const auto end = std::mismatch(own.begin() + i, own.end(), base.begin() + j, base.end());
      const int count = static_cast<int>(end.first - own.begin()) - i;
      if (count > 0) {
        shared.push_back({i, j, count});
        i += count;
        j += count;
      } else if (j == std::ssize(base) || (i < std::ssize(own) && own[i] < base[j])) {
        added.push_back(i++);
      } else {
        dropped.push_back(j++);
      }
    }
  }

  std::vector<Stretch> shared;
  /// Places among the variant's columns.
  std::vector<int> added;
  /// Places among the base's.
  std::vector<int> dropped;
};

/// X'X r for a variant, from a product with its base's sub-matrix.
class ProductByBase {
 public:
  void begin(const Kernels& simd, const Variant& variant, GramTerms terms) {
    departure_.find(variant);
    width_ = variant.width();
    base_length_ = task_of_columns(*variant.base, simd.lanes).length;
    const Index size = 2 * base_length_ + std::ssize(departure_.added) * width_;
    std::fill_n(reserve(memory_, size), size, 0.0);
    for (Index k = 0; k < std::ssize(departure_.added); ++k) {
      const int added = variant.columns[departure_.added[k]];
      for (int term = 0; term < terms.count; ++term) {
        for (double* entry = added_row(k); const int column : variant.columns) {
          const auto [low, high] = std::minmax(added, column);
          *entry++ +=
              terms.factors[term] * terms.matrices[term][triangle_row(high, simd.lanes) + low];
        }
      }
    }
  }

  /// r on the base's columns.
  const double* spread(const double* r) {
    for (const auto [own, base, count] : departure_.shared)
      std::copy_n(r + own, count, memory_.data() + base);
    return memory_.data();
  }
  /// Where the product with that goes.
  double* base_product() { return memory_.data() + base_length_; }

  void finish(const Kernels& simd, const double* r, double* z) {
    const std::vector<int>& added = departure_.added;
    for (const auto [own, base, count] : departure_.shared)
      std::copy_n(base_product() + base, count, z + own);
    for (const int place : added) z[place] = 0;
    for (Index k = 0; k < std::ssize(added); ++k) simd.add(width_, r[added[k]], added_row(k), z);
    for (Index k = 0; k < std::ssize(added); ++k) z[added[k]] = simd.dot(width_, added_row(k), r);
  }

 private:
  double* added_row(Index k) { return memory_.data() + 2 * base_length_ + k * width_; }

  Departure departure_;
  Index width_ = 0;
  Index base_length_ = 0;
  Storage memory_;
};

}  // namespace overtone::cpu
