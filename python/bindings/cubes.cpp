// Models and corrections over the pixels of a cube.

#include <algorithm>

#include "bindings.h"
#include "call.h"
#include "engine/pixels.h"
#include "overtone/classification.h"
#include "overtone/transfer.h"
#include "workflow/calibration_parts.h"

namespace overtone::python {
namespace {

using CubeArray = nb::ndarray<nb::ro, nb::ndim<3>, nb::device::cpu>;

/// Spectra for values alone stay in the second cache. An assessment has matrices to pack for each
/// block.
constexpr Index kValueBlock = Index{1} << 14;
constexpr Index kAssessedBlock = Index{1} << 17;

nb::tuple over_pixels(nb::object settings, const CubeArray& array, const nb::dict& given,
                      const SpectrumFunction& function) {
  CubeView cube{array.data(), element_type_of(array.dtype())};
  std::copy_n(array.shape_ptr(), 3, cube.shape.begin());
  std::copy_n(array.stride_ptr(), 3, cube.strides.begin());
  const auto dark = nb::cast<Array<double, 2>>(given["dark"]);
  const auto gain = nb::cast<Array<double, 2>>(given["gain"]);
  const PixelRules rules{to_value(given["bands"]).as<Indices>(),
                         view_of(dark),
                         view_of(gain),
                         nb::cast<bool>(given["absorbance"]),
                         nb::cast<double>(given["no_data"]),
                         nb::cast<double>(given["saturation"])};
  PixelMaps maps = Call(std::move(settings)).run([&](const Context& context) {
    return map_pixels(context, cube, rules, function);
  });
  return nb::make_tuple(to_python(std::move(maps.values)),
                        nb::bytes(maps.states.data(), maps.states.size()));
}

template <class... Columns>
Matrix side_by_side(const Vector& first, const Columns&... others) {
  Matrix out = Matrix::unset(std::ssize(first), 1 + sizeof...(others));
  for (Index i = 0; i < out.rows(); ++i) {
    std::ranges::copy(std::array{first[i], static_cast<double>(others[i])...}, out[i]);
  }
  return out;
}

Matrix maps_of(const Assessment& a) { return side_by_side(a.value, a.lower, a.upper, a.in_domain); }

Matrix maps_of(const ClassAssessment& a) {
  Vector highest(a.label.size());
  for (Index i = 0; i < std::ssize(highest); ++i)
    highest[i] = std::ranges::max(a.probabilities.row(i));
  return side_by_side({a.label.begin(), a.label.end()}, highest, a.none_of_these);
}

/// `axis` is that of the chosen bands if they are to be resampled, and else empty. Without a level,
/// it gives values alone.
template <class Model>
nb::tuple model_over_pixels(const Model& model, nb::object settings, const CubeArray& cube,
                            const nb::dict& rules, const Array<double, 1>& axis, double level) {
  const Measurement given{{axis.data(), axis.data() + axis.size()}};
  constexpr bool kClasses = std::is_same_v<Model, Classification>;
  const bool assessed = kClasses || level > 0;
  const auto apply = [&](const Context& context, MatrixView spectra) {
    const std::optional<Matrix> resampled =
        axis.size() > 0 ? model.conform(context, spectra, given, true) : std::nullopt;
    if (resampled) spectra = *resampled;
    if constexpr (!kClasses) {
      if (!assessed) return side_by_side(model.predict(context, spectra));
    }
    return maps_of(model.assess(context, spectra, level));
  };
  SpectrumFunction function{kClasses   ? 3
                            : assessed ? 4
                                       : 1,
                            assessed ? kAssessedBlock : kValueBlock, apply};
  if constexpr (std::is_same_v<Model, Calibration>) {
    const bool linear = model.parts().nonlinear.references.empty();
    if (linear && !assessed && axis.size() == 0)
      function.form = model.parts().branches.linear_form(model.n_features());
  }
  return over_pixels(std::move(settings), cube, rules, function);
}

nb::tuple corrected_bands(nb::object settings, const CubeArray& cube, const nb::dict& rules) {
  const auto copy = [](const Context&, MatrixView spectra) { return Matrix(spectra); };
  return over_pixels(std::move(settings), cube, rules,
                     {static_cast<Index>(nb::len(nb::handle(rules["bands"]))), kValueBlock, copy});
}

}  // namespace

void bind_cubes(nb::module_& module) {
  module.def("model_over_pixels", &model_over_pixels<Calibration>);
  module.def("model_over_pixels", &model_over_pixels<TransferredCalibration>);
  module.def("model_over_pixels", &model_over_pixels<Classification>);
  module.def("corrected_bands", &corrected_bands);
}

}  // namespace overtone::python
