#pragma once

#include "core/declaration.h"

namespace overtone {

/// A step that keeps some channels and drops the rest.
class ChannelSubset : public Step {
 public:
  Matrix transform(const Context& context, const Inputs& in) const;
  Vector output_axis(Span axis) const override;
  std::optional<BandOperator> linear_operator() const override;

  template <class Method>
  static void declare(Declaration<Method>& method) {
    method.state("support", &ChannelSubset::support_, {"features"}, "Whether each channel is kept.")
        .type = "flags";
    method
        .operation("transform", &ChannelSubset::transform, {"samples", "kept"},
                   "The kept channels.")
        .scans_spectra = true;
  }

 protected:
  void keep(Indices support) { support_ = std::move(support); }

 private:
  void finish_loading() override;

  Indices support_;
};

}  // namespace overtone
