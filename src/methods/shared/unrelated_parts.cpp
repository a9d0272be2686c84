#include "methods/shared/unrelated_parts.h"

#include <algorithm>

#include "engine/matrix_vector.h"
#include "engine/projector.h"
#include "engine/small_algebra.h"

namespace overtone {

Index remove_unrelated(PlsLoop& loop, MatrixView joint, Index count) {
  count = std::min(count, std::min(loop.data().x.rows - 1, loop.width()) - joint.rows);
  Index found = 0;
  for (; found < count && !joint.empty(); ++found) {
    std::vector<Vector> rows;
    double whole = 0;
    double beside = 0;
    for (Index a = 0; a < joint.rows; ++a) {
      Vector scores;
      const Vector loading = loop.gram_times(joint.row(a), scores);
      // Twice, since most of a loading lies along its weights.
      rows.push_back(without_components(without_components(loading, joint, joint), joint, joint));
      whole = std::max(whole, length_of(loading));
      beside = std::max(beside, length_of(rows.back()));
    }
    if (!(beside > 1e-11 * whole) || !loop.add(leading_right_vector(stacked(rows, joint.cols))))
      break;
  }
  return found;
}

Matrix parts_of(const PlsLoop& loop, Vector PlsLoop::Component::*part, Index first, Index last) {
  std::vector<Vector> rows;
  for (Index a = first; a < last; ++a) rows.push_back(loop[a].*part);
  return stacked(rows, loop.width());
}

}  // namespace overtone
