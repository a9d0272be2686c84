#include "overtone/inputs.h"

#include <algorithm>
#include <cmath>

#include "overtone/error.h"
#include "overtone/folds.h"

namespace overtone {
namespace {

Index position(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) - names.begin();
}

template <class T>
void put(Names& names, std::vector<T>& values, std::string_view name, T value) {
  const Index place = position(names, name);
  if (place == std::ssize(names)) {
    names.emplace_back(name);
    values.emplace_back();
  }
  values[place] = std::move(value);
}

}  // namespace

Inputs& Inputs::set(std::string_view name, MatrixView values) {
  put(names_, values_, name, values);
  return *this;
}

Inputs& Inputs::set(std::string_view name, Span values) {
  return values.empty() ? *this : set(name, MatrixView::column(values));
}

bool Inputs::has(std::string_view name) const {
  return position(names_, name) < std::ssize(names_);
}

MatrixView Inputs::get(std::string_view name) const {
  return has(name) ? values_[position(names_, name)] : MatrixView();
}

Span Inputs::column(std::string_view name) const {
  const MatrixView values = get(name);
  require(values.empty() || (values.cols == 1 && values.stride == 1), name,
          " must be a single column; got the shape (", values.rows, ", ", values.cols, ")");
  return {values.data, static_cast<std::size_t>(values.size())};
}

Indices Inputs::groups() const {
  Indices ids;
  for (const double code : column("groups")) {
    require(code == std::floor(code) && std::abs(code) < 0x1p53,
            "groups must be whole numbers; got ", code);
    ids.push_back(static_cast<Index>(code));
  }
  return codes_by_appearance(ids);
}

bool has_row_per_sample(std::string_view input) {
  return input != "wavelengths" && input != "target";
}

OwnedInputs::OwnedInputs(const Inputs& source, std::span<const Index> rows)
    : classes_(source.classes) {
  for (const std::string& name : source.names()) {
    replace(name, has_row_per_sample(name) ? take_rows(source.get(name), rows)
                                           : Matrix(source.get(name)));
  }
}

OwnedInputs OwnedInputs::borrowing_spectra(const Inputs& source) {
  OwnedInputs out;
  for (const std::string& name : source.names())
    out.replace(name, name == "X" ? Matrix() : Matrix(source.get(name)));
  out.borrowed_ = source.X();
  out.classes_ = source.classes;
  return out;
}

void OwnedInputs::replace(std::string_view name, Matrix values) {
  if (name == "X") borrowed_ = {};
  put(names_, values_, name, std::move(values));
}

void OwnedInputs::remove(std::string_view name) {
  const Index place = position(names_, name);
  if (place == std::ssize(names_)) return;
  if (name == "X") borrowed_ = {};
  names_.erase(names_.begin() + place);
  values_.erase(values_.begin() + place);
}

Matrix OwnedInputs::take(std::string_view name) {
  const Index place = position(names_, name);
  if (place == std::ssize(names_)) return {};
  Matrix values = name == "X" && !borrowed_.empty() ? Matrix(borrowed_) : std::move(values_[place]);
  remove(name);
  return values;
}

Inputs OwnedInputs::view() const {
  Inputs inputs;
  for (std::size_t i = 0; i < names_.size(); ++i) inputs.set(names_[i], values_[i].view());
  if (!borrowed_.empty()) inputs.set("X", borrowed_);
  inputs.classes = classes_;
  return inputs;
}

}  // namespace overtone
