#include "workflow/transfer_candidates.h"

#include "engine/rows.h"

namespace overtone {

std::string TransferMethod::line() const {
  Names given;
  for (std::size_t i = 0; i < parameters.names().size(); ++i)
    given.push_back(text(parameters.names()[i], "=", parameters.values()[i].describe()));
  return given.empty() ? name : text(name, "(", joined(given), ")");
}

Standardisation TransferMethod::fit(const Context& context, MatrixView secondary,
                                    MatrixView primary) const {
  if (name == "none") return {};
  if (name == "offset") {
    Vector offset = column_means(primary);
    VectorOps(context).add(-1, column_means(secondary), offset.data());
    return {offset};
  }
  std::unique_ptr<Step> step = create(name, parameters);
  step->fit(context, Inputs(secondary).set("primary", primary));
  return {.step = std::move(step)};
}

std::vector<TransferMethod> transfer_methods(Index rows, Index channels) {
  std::vector<TransferMethod> methods = {{"none"}, {"offset"}};
  const auto fits = [&](Index count) { return count < rows && count <= channels; };
  for (const Index count : {1, 2, 3, 5, 8}) {
    if (fits(count)) methods.push_back({"sst", {{"n_components", count}, {"fit_intercept", true}}});
  }
  for (const Index half : {0, 2, 5, 10}) {
    for (const Index count : {1, 2, 3}) {
      if (fits(count) && count <= half + 1 && half < channels)
        methods.push_back({"pds", {{"half_window", half}, {"n_components", count}}});
    }
  }
  for (const Index rank : {4, 8, 16, 32}) {
    if (fits(rank)) methods.push_back({"ds", {{"rank", rank}}});
  }
  return methods;
}

TransferCorrection::TransferCorrection(std::size_t kind, Span predicted, Span wanted,
                                       std::span<const Index> rows) {
  if (kind == 0) return;
  const Matrix x = take_rows(MatrixView::column(predicted), rows);
  const Matrix y = take_rows(MatrixView::column(wanted), rows);
  const std::unique_ptr<Step> line = create("slope_bias", {{"fit_slope", kind == 2}});
  line->fit({}, {x, y});
  const Record state = line->state();
  slope = state.at("slope").as<Vector>()[0];
  bias = state.at("intercept").as<Vector>()[0];
}

}  // namespace overtone
