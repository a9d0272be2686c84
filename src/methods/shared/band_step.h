#pragma once

#include "core/declaration.h"

namespace overtone {

/// A step that applies a banded map, which it builds from its parameters and state.
class BandStep : public Step {
 public:
  Matrix transform(const Context& context, const Inputs& in) const;
  std::optional<BandOperator> linear_operator() const override { return map_; }

  template <class Method>
  static void declare(Declaration<Method>& method, const char* columns, const char* help) {
    method.info.learns = false;
    method.operation("transform", &BandStep::transform, {"samples", columns}, help).scans_spectra =
        true;
  }

 protected:
  /// Refuses parameters that do not suit this many channels.
  virtual BandOperator build(Index channels) const = 0;
  void learn(const Context& context, const Inputs& in) override;
  void finish_loading() override;

 private:
  BandOperator map_;
};

/// One that can be a derivative with respect to the axis.
class DerivativeStep : public BandStep {
 public:
  template <class Method>
  static ParameterInfo& declare_delta(Declaration<Method>& method) {
    method.state("delta", &DerivativeStep::step_, {}, "The spacing used.");
    return method.parameter(
        "delta", &DerivativeStep::delta_,
        "Signed channel spacing; none takes it from the wavelengths, or as 1 without them.");
  }

 protected:
  virtual Index derivative_order() const = 0;
  /// What turns a derivative per `channels` channels into one per unit of the axis.
  double per_unit(double channels = 1) const;
  Vector in_axis_units(Vector taps) const;

 private:
  void learn(const Context& context, const Inputs& in) override;

  std::optional<double> delta_;
  double step_ = 1;
};

}  // namespace overtone
