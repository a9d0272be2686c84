#pragma once

#include <algorithm>
#include <map>

#include "core/random.h"
#include "core/units.h"

namespace overtone {

/// Shuffles responses among the units, so that replicates stay as alike as they were.
class Shuffler {
 public:
  Shuffler(const Units& units, MatrixView y) : members_(units.members()), rows_(y.rows) {
    const auto uniform = [&](const Indices& rows) {
      return std::ranges::all_of(
          rows, [&](Index i) { return std::ranges::equal(y.row(i), y.row(rows[0])); });
    };
    // Units whose responses vary can change places only with others of their size.
    const bool any_size = std::ranges::all_of(members_, uniform);
    for (Index unit = 0; unit < units.count(); ++unit)
      kinds_[any_size ? 0 : units.sizes[unit]].push_back(unit);
  }

  /// For each row, the row whose responses it takes.
  Indices draw(Random random) const {
    Indices sources(rows_);
    for (const auto& [size, units] : kinds_) {
      const Indices order = random.permutation(std::ssize(units));
      for (std::size_t k = 0; k < units.size(); ++k) {
        const Indices& from = members_[units[order[k]]];
        for (Index place = 0; const Index row : members_[units[k]])
          sources[row] = from[size == 0 ? 0 : place++];
      }
    }
    return sources;
  }

 private:
  std::vector<Indices> members_;
  Index rows_;
  std::map<Index, Indices> kinds_;
};

}  // namespace overtone
