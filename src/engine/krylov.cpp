#include "engine/krylov.h"

#include "engine/matrix_vector.h"
#include "engine/rows.h"

namespace overtone {
namespace {

constexpr double kSettled = 1e-11;
/// What is left of a product, below this share of it, is rounding error.
constexpr double kExhausted = 1e-14;

/// `overlaps[k]` holds the products of S times vector k with the vectors up to k.
Matrix symmetric_from(const std::vector<Vector>& overlaps) {
  const Index order = std::ssize(overlaps);
  Matrix out = Matrix::unset(order, order);
  for (Index k = 0; k < order; ++k) {
    for (Index l = 0; l <= k; ++l) out[k][l] = out[l][k] = overlaps[k][l];
  }
  return out;
}

}  // namespace

Vector krylov_limit(const Context& context, Vector start,
                    const std::function<Vector(Span)>& multiply,
                    const std::function<Vector(MatrixView)>& choose) {
  if (length_of(start) == 0) return start;
  const VectorOps ops(context);
  const Index width = std::ssize(start);
  std::vector<Vector> basis{unit(std::move(start))};
  std::vector<Vector> overlaps;
  Vector last;
  for (Index due = 1;;) {
    context.checkpoint();
    const Index order = std::ssize(basis);
    Vector next = multiply(basis.back());
    const double size = length_of(next);
    Vector& own = overlaps.emplace_back(order, 0.0);
    for (int pass = 0; pass < 2; ++pass) {
      for (Index k = 0; k < order; ++k) {
        const double overlap = ops.dot(basis[k], next);
        own[k] += overlap;
        ops.add(-overlap, basis[k], next.data());
      }
    }
    const bool exhausted = order == width || !(length_of(next) > kExhausted * size);
    if (exhausted || order == due) {
      const Vector weights = choose(symmetric_from(overlaps));
      Vector found(width, 0.0);
      for (Index k = 0; k < order; ++k) ops.add(weights[k], basis[k], found.data());
      found = unit(std::move(found));
      if (exhausted || (!last.empty() && gap_between_directions(found, last) < kSettled))
        return found;
      last = std::move(found);
      due += 2 + due / 4;
    }
    basis.push_back(unit(std::move(next)));
  }
}

}  // namespace overtone
