#include "methods/shared/grid_transfer.h"

#include <algorithm>
#include <limits>

#include "core/axis.h"
#include "core/real.h"

namespace overtone {

Vector GridTransfer::output_axis(Span axis) const {
  if (primary_wavelengths_) return *primary_wavelengths_;
  return axis.size() == positions_.size() ? Vector(axis.begin(), axis.end()) : Vector();
}

void GridTransfer::match_grids(const Context& context, const Inputs& in) {
  const Index width = in.get("primary").cols;
  const double last = real(in.X().cols - 1);
  positions_.clear();
  if (!primary_wavelengths_) {
    if (width != in.X().cols) {
      warn(context, text("takes the ", in.X().cols, " channels of X and the ", width,
                         " of primary to have the same ends; give wavelengths and "
                         "primary_wavelengths to place them"));
    }
    for (Index j = 0; j < width; ++j) {
      positions_.push_back(width == 1 ? last / 2 : real(j) * last / real(width - 1));
    }
    return;
  }

  const Span axis = in.wavelengths();
  require(std::ssize(*primary_wavelengths_) == width, "primary_wavelengths has ",
          primary_wavelengths_->size(), " values, but primary has ", width, " channels");
  require(axis.size() > 1 && is_monotonic(axis),
          "primary_wavelengths needs wavelengths too, at least two that run one way");
  check_axis(*primary_wavelengths_, width);
  Index beyond = 0;
  for (const double wavelength : *primary_wavelengths_) {
    const auto [left, share] = bracket(axis, wavelength);
    const double position = real(left) + share;
    beyond += position < -1 || position > last + 1 ? 1 : 0;
    positions_.push_back(std::clamp(position, 0.0, last));
  }
  require(beyond < width, "primary_wavelengths, from ", primary_wavelengths_->front(), " to ",
          primary_wavelengths_->back(), ", lie outside the wavelengths, from ", axis.front(),
          " to ", axis.back());
  if (beyond > 0) {
    warn(context, text(beyond, " primary channels lie beyond the wavelengths, from ", axis.front(),
                       " to ", axis.back(), ", and are estimated from the nearest end"));
  }
}

void GridTransfer::finish_loading() {
  const auto inside = [&](double place) { return place >= 0 && place <= real(n_features() - 1); };
  require(!positions_.empty() && std::ranges::all_of(positions_, inside) &&
              n_features() < std::numeric_limits<int>::max(),
          "positions must lie among the ", n_features(), " channels");
  require(!primary_wavelengths_ || primary_wavelengths_->size() == positions_.size(),
          "primary_wavelengths must have a value for each position");
}

}  // namespace overtone
