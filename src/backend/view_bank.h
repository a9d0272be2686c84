#pragma once

#include "backend/fit_layout.h"

namespace overtone {

/// Square linear maps of spectra, from which each component of a fit takes its own. Their bands and
/// taps lie end to end, as the back ends read them.
class ViewBank {
 public:
  explicit ViewBank(Index width) : width_(width) {}
  /// Appends the map that projects the orthonormal rows of `removed` out of a spectrum, and then
  /// applies `map`.
  void add(BandOperator map, Matrix removed = {});

  Index width() const { return width_; }
  Index size() const { return std::ssize(entries_); }
  ViewStage stage(Index number) const { return entries_[number].stage; }
  const std::vector<Band>& bands() const { return bands_; }
  const Vector& taps() const { return taps_; }

  Vector apply(Index number, Vector spectrum) const;
  Vector apply_transposed(Index number, Span coefficients) const;

 private:
  struct Entry {
    BandOperator map;
    Matrix removed;
    ViewStage stage;
  };

  Index width_;
  std::vector<Entry> entries_;
  std::vector<Band> bands_;
  Vector taps_;
};

}  // namespace overtone
