#include "methods/shared/classes.h"

#include <cmath>

#include "core/memory_budget.h"
#include "core/real.h"
#include "core/units.h"
#include "overtone/error.h"
#include "overtone/folds.h"

namespace overtone {

Classes::Classes(const Inputs& inputs) {
  Indices labels;
  for (const double label : column_of(inputs.y(), 0)) {
    require(label == std::floor(label) && std::abs(label) < 0x1p53,
            "y must hold classes, but has the continuous value ", label);
    labels.push_back(static_cast<Index>(label));
  }
  codes = dense_codes(labels);
  values.resize(code_count(codes));
  for (std::size_t i = 0; i < codes.size(); ++i) values[codes[i]] = labels[i];
}

Matrix Classes::indicators() const {
  require_memory(3 * real(std::ssize(codes)) * real(std::ssize(values)),
                 text("a column for each of ", values.size(), " classes"));
  Matrix out(std::ssize(codes), std::ssize(values));
  for (Index i = 0; i < out.rows(); ++i) out[i][codes[i]] = 1;
  return out;
}

std::vector<Indices> Classes::members() const { return Units(codes, "class").members(); }

std::string Classes::name(const Inputs& inputs, Index k) const {
  const bool named = values[k] >= 0 && values[k] < std::ssize(inputs.classes);
  return named ? inputs.classes[values[k]] : text(values[k]);
}

void check_classes_can_be_split(const Inputs& inputs) {
  if (inputs.classes.empty() || !inputs.has("y")) return;
  const Classes classes(inputs);
  const bool grouped = inputs.has("groups");
  const Indices units = grouped ? inputs.groups() : index_range(0, inputs.X().rows);
  Indices last_unit(classes.values.size(), -1);
  Indices changes(classes.values.size(), 0);
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (std::exchange(last_unit[classes.codes[i]], units[i]) != units[i])
      ++changes[classes.codes[i]];
  }
  for (std::size_t c = 0; c < changes.size(); ++c) {
    require(changes[c] > 1, "class '", inputs.classes.at(classes.values[c]), "' has only one ",
            grouped ? "group" : "sample", ", so it cannot be cross-validated");
  }
}

}  // namespace overtone
