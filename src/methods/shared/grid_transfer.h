#pragma once

#include "core/declaration.h"

namespace overtone {

/// A transfer that pairs each channel of the primary instrument with a place on the secondary's
/// grid.
class GridTransfer : public Step {
 public:
  Vector output_axis(Span axis) const override;

  template <class Method>
  static void declare(Declaration<Method>& m) {
    m.needs("primary", "The same standards on the first instrument, whose axis may differ.");
    m.uses_axis();
    m.parameter("primary_wavelengths", &GridTransfer::primary_wavelengths_,
                "The first instrument's axis, in the units of the second's. None means that both "
                "have the same ends and even channels.");
    m.state("positions", &GridTransfer::positions_, {"primary_features"},
            "Where each primary channel lies among the channels of X, counted from zero.");
    m.operation("transform", &Method::transform, {"samples", "primary_features"},
                "The spectra as the first instrument would measure them.");
  }

 protected:
  void match_grids(const Context& context, const Inputs& in);
  Span positions() const { return positions_; }
  void finish_loading() override;

 private:
  std::optional<Vector> primary_wavelengths_;
  Vector positions_;
};

}  // namespace overtone
