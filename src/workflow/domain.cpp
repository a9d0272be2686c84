#include "workflow/domain.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"

namespace overtone {

Domain::Domain(LatentSpace space, const Distances& held_out, const Units& units)
    : space_(std::move(space)) {
  space_.scale.clear();
  packed_ = std::make_shared<PackedSpace>(Context(), space_);
  // A model that describes its spectra exactly leaves a Q of rounding errors, which flags nothing.
  const double rounding =
      1e-22 * std::pow(root_mean_square(space_.mean), 2) * static_cast<double>(space_.mean.size());
  t2_unit_ = std::max(quantile(held_out.t2, 0.9), 1e-9);
  q_unit_ = std::max({quantile(held_out.q, 0.9), rounding, 1e-200});
  Vector sizes;
  for (std::size_t i = 0; i < held_out.q.size(); ++i)
    sizes.push_back(remoteness(held_out.t2[i], held_out.q[i]));
  remoteness_ = HeldOutSizes::of(sizes, units.independent_count(sizes));
}

double Domain::error_factor(double t2) const {
  const auto n = static_cast<double>(remoteness_.sorted.size());
  return std::sqrt(1 + 1 / n + t2 / (n - 1));
}

Record Domain::store() const {
  return {{"mean", space_.mean},
          {"rotations", space_.rotations},
          {"loadings", space_.loadings},
          {"variances", space_.variances},
          {"t2_unit", t2_unit_},
          {"q_unit", q_unit_},
          {"remoteness", remoteness_.store()}};
}

Domain Domain::restore(const Record& stored, ShapeChecker& shapes) {
  Domain domain;
  shapes.read(stored, "mean", {"features"}, domain.space_.mean);
  shapes.read(stored, "rotations", {"components", "features"}, domain.space_.rotations);
  shapes.read(stored, "loadings", {"components", "features"}, domain.space_.loadings);
  shapes.read(stored, "variances", {"components"}, domain.space_.variances);
  shapes.read(stored, "t2_unit", {}, domain.t2_unit_);
  shapes.read(stored, "q_unit", {}, domain.q_unit_);
  domain.remoteness_ = HeldOutSizes::restore(stored.at("remoteness"), shapes);
  domain.packed_ = std::make_shared<PackedSpace>(Context(), domain.space_);
  return domain;
}

}  // namespace overtone
