#include "capi/request.h"

#include <algorithm>
#include <set>

#include "capi/guard.h"
#include "overtone/method.h"

namespace overtone::capi {
namespace {

Index not_negative(const Value& value) {
  const auto number = value.as<Index>();
  require(number >= 0, "must be at least 0; got ", number);
  return number;
}

/// Of the arrays that some method or search reads.
const Names& input_names() {
  static const Names names = [] {
    std::set<std::string> all{"X", "y", "groups", "sample_weight", "wavelengths"};
    for (const std::string& method : methods()) {
      const MethodInfo& info = method_info(method);
      for (const InputInfo& input : info.inputs) all.insert(input.name);
      for (const OperationInfo& operation : info.operations)
        all.insert(operation.inputs.begin(), operation.inputs.end());
    }
    return Names(all.begin(), all.end());
  }();
  return names;
}

}  // namespace

Request::Request(const Context& start, const overtone_values* given) : context(start) {
  for (const auto& [name, value] : needed(given, "inputs")->entries) {
    try {
      if (!value.is_none()) take(name, value);
    } catch (const InvalidInput& error) {
      refuse("the input '", name, "' ", error.what());
    }
  }
  require(inputs.has("X"), "the inputs need a matrix X");
  measurement.wavelengths.assign(inputs.wavelengths().begin(), inputs.wavelengths().end());
}

void Request::take(const std::string& name, const Value& value) {
  const Indices shape = value.shape();
  if (name == "device") {
    context.device = parse_device(value.as<std::string>());
  } else if (name == "threads") {
    context.threads = static_cast<int>(std::min<Index>(not_negative(value), kMaxThreads));
  } else if (name == "random_state") {
    context.seed = not_negative(value);
  } else if (name == "draw") {
    inputs.draw = not_negative(value);
  } else if (name == "classes") {
    value.read(inputs.classes);
  } else if (name == "axis_unit" || name == "signal") {
    value.read(name == "signal" ? measurement.signal : measurement.axis_unit);
  } else if (name == "level") {
    value.read(level);
  } else if (name == "resample") {
    value.read(resample);
  } else {
    require(!shape.empty(),
            "is neither an array nor one of device, threads, random_state, draw, classes, "
            "axis_unit, signal, level, resample");
    require(name != "X" || shape.size() == 2, "must be a matrix, with a row for each spectrum");
    if (!std::ranges::binary_search(input_names(), name)) {
      context.warn(text("The input '", name, "' was ignored. The arrays that can be given are ",
                        joined(input_names()), "."));
    }
    const auto* reals = value.get_if<RealArray>();
    const double* data =
        reals != nullptr ? reals->values.data() : (converted_[name] = value.as<Vector>()).data();
    inputs.set(name, MatrixView(data, shape[0], shape.size() > 1 ? shape[1] : 1));
  }
}

}  // namespace overtone::capi
