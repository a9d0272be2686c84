#include <algorithm>
#include <cmath>

#include "core/checks.h"
#include "overtone/error.h"
#include "overtone/method.h"

namespace overtone {
namespace {

template <class Entry>
const Entry* find_named(const std::vector<Entry>& entries, std::string_view name) {
  const auto place = std::ranges::find_if(entries, [&](const Entry& e) { return e.name == name; });
  return place == entries.end() ? nullptr : &*place;
}

/// Every number in a scalar or an array.
Vector numbers_in(const Value& value) {
  if (const auto* reals = value.get_if<RealArray>()) {
    return {reals->values.begin(), reals->values.end()};
  }
  if (const auto* integers = value.get_if<IntegerArray>()) {
    return {integers->values.begin(), integers->values.end()};
  }
  const bool scalar = value.get_if<Index>() != nullptr || value.get_if<double>() != nullptr;
  return scalar ? Vector{value.as<double>()} : Vector{};
}

/// The member of a parameter with several types takes any value, so this does its checking.
bool is_one_of(const Value& value, std::string_view types) {
  const std::string listed = text("|", types, "|");
  const auto allows = [&](const char* type) {
    return listed.find(text("|", type, "|")) != std::string::npos;
  };
  const std::size_t dimensions = value.shape().size();
  if (dimensions == 1) {
    return allows("numbers") || (allows("integers") && value.get_if<IntegerArray>() != nullptr);
  }
  if (value.get_if<Index>() != nullptr) return allows("integer") || allows("number");
  return (dimensions == 2 && allows("matrix")) ||
         (value.get_if<double>() != nullptr && allows("number")) ||
         (value.get_if<std::string>() != nullptr && allows("text"));
}

}  // namespace

const ParameterInfo* MethodInfo::find_parameter(std::string_view wanted) const {
  return find_named(parameters, wanted);
}

const OperationInfo* MethodInfo::find_operation(std::string_view wanted) const {
  return find_named(operations, wanted);
}

ParameterInfo& ParameterInfo::at_least(double low) {
  minimum = low;
  return *this;
}

ParameterInfo& ParameterInfo::above(double low) {
  exclusive = true;
  return at_least(low);
}

ParameterInfo& ParameterInfo::strictly_between(double low, double high) {
  maximum = high;
  return above(low);
}

ParameterInfo& ParameterInfo::between(double low, double high) {
  maximum = high;
  maximum_allowed = true;
  return at_least(low);
}

ParameterInfo& ParameterInfo::above_and_at_most(double low, double high) {
  return between(low, high).above(low);
}

ParameterInfo& ParameterInfo::from_and_below(double low, double high) {
  maximum = high;
  return at_least(low);
}

ParameterInfo& ParameterInfo::one_of(Names names) {
  choices = std::move(names);
  return *this;
}

ParameterInfo& ParameterInfo::of_type(std::string types) {
  type = std::move(types);
  return *this;
}

std::string ParameterInfo::range() const {
  if (!choices.empty()) return "one of " + joined(choices);
  if (!minimum) return "";
  const std::string low = text(exclusive ? "above " : "at least ", *minimum);
  return maximum ? text(low, maximum_allowed ? " and at most " : " and below ", *maximum) : low;
}

void ParameterInfo::check(const Value& value) const {
  require(nullable || !value.is_none(), "cannot be none");
  if (const auto* words = value.get_if<std::string>(); words != nullptr && !choices.empty()) {
    if (std::ranges::find(choices, *words) == choices.end()) {
      refuse("must be ", range(), "; got '", *words, "'");
    }
  }
  if (type.find('|') != std::string::npos && !value.is_none() && !is_one_of(value, type)) {
    refuse("must be of the type ", type, "; got ", value.describe());
  }
  const bool limited = !any_size && (type == "number" || type == "interval");
  for (const double number : numbers_in(value)) {
    require(std::isfinite(number), "must be finite; got ", number);
    require(!limited || std::abs(number) <= kLargestValue, "must be at most ", kLargestValue,
            " in size; got ", number);
    const bool low = minimum && (exclusive ? number <= *minimum : number < *minimum);
    const bool high = maximum && (maximum_allowed ? number > *maximum : number >= *maximum);
    if (low || high) refuse("must be ", range(), "; got ", number);
  }
  if (type == "method" && !value.is_none()) {
    require(value.get_if<Record>() != nullptr, "must be an overtone method");
    restore_step(value);
  }
}

}  // namespace overtone
