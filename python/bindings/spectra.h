#pragma once

#include "convert.h"
#include "engine/pending_spectra.h"

namespace overtone::python {

/// Pending spectra, with the owners of their steps.
struct Spectra {
  PendingSpectra pending;
  nb::object steps;
};

/// A call's arrays, among which X may be Spectra. They must outlive this.
class GivenInputs {
 public:
  explicit GivenInputs(const nb::dict& arrays);
  /// As this step's operation, or its "fit", takes them.
  Inputs taken_by(const Context& context, const Step& step, std::string_view operation) const;

 private:
  Inputs inputs_;
  const Spectra* spectra_ = nullptr;
};

}  // namespace overtone::python
