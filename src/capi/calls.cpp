// The C entry points that take or give a model.

#include <algorithm>

#include "capi/guard.h"
#include "capi/model.h"
#include "overtone/model_file.h"

using namespace overtone;
using namespace overtone::capi;

namespace {

Record record_or_empty(const overtone_values* values) {
  return values != nullptr ? values->record() : Record();
}

template <class Make>
overtone_status give_model(overtone_model** model, Make make) {
  return guarded([&](const Context& context) {
    needed(model, "model");
    *model = make(context).release();
  });
}

template <class Make>
overtone_status give_results(overtone_values** results, Make make) {
  return guarded([&](const Context& context) {
    needed(results, "the place for the results");
    Value value = make(context);
    const bool named = value.get_if<Record>() != nullptr;
    auto out = std::make_unique<overtone_values>();
    out->add_results(named ? "" : "result", std::move(value));
    *results = out.release();
  });
}

}  // namespace

void overtone_model_free(overtone_model* model) { delete model; }

overtone_status overtone_set_method(overtone_values* values, const char* name,
                                    const overtone_model* method) {
  return guarded([&](const Context& /*context*/) {
    require(needed(method, "method")->kind() == "step", "a ", method->kind(), " is not a method");
    const Record stored = method->store().record();
    const auto fresh =
        create(stored.at("method").as<std::string>(), stored.at("parameters").record());
    const std::string key = needed(name, "name");
    needed(values, "values")->set(key, fresh->store());
  });
}

overtone_status overtone_methods(overtone_values** kinds) {
  return give_results(kinds, [](const Context& /*context*/) {
    Record out;
    for (const std::string& name : methods())
      out.set(name, std::string(kind_name(method_info(name).kind)));
    return out;
  });
}

overtone_status overtone_create(const char* method, const overtone_values* parameters,
                                overtone_model** model) {
  return give_model(model, [&](const Context& /*context*/) {
    return model_of_method(needed(method, "method"), record_or_empty(parameters));
  });
}

overtone_status overtone_fit(overtone_model* model, const overtone_values* inputs) {
  return guarded([&](const Context& context) { needed(model, "model")->fit({context, inputs}); });
}

overtone_status overtone_apply(const overtone_model* model, const char* operation,
                               const overtone_values* inputs, overtone_values** results) {
  return give_results(results, [&](const Context& context) {
    const Names known = needed(model, "model")->operations();
    const std::string name = needed(operation, "operation");
    require(std::ranges::count(known, name) > 0, "the model has no operation '", name, "'; it has ",
            known.empty() ? "none" : joined(known));
    return model->apply(name, {context, inputs});
  });
}

overtone_status overtone_calibrate(const overtone_values* inputs, const overtone_values* options,
                                   overtone_model** model) {
  return give_model(model, [&](const Context& context) {
    return model_by_search({context, inputs}, record_or_empty(options));
  });
}

overtone_status overtone_load(const char* path, const char* target, overtone_model** model) {
  return give_model(model, [&](const Context& /*context*/) {
    const Value root = read_model(needed(path, "path"));
    try {
      return stored_model(root.record(), target);
    } catch (const InvalidInput& error) {
      refuse("cannot load ", path, ": ", error.what());
    }
  });
}

overtone_status overtone_save(const overtone_model* model, const char* path) {
  return guarded([&](const Context& /*context*/) {
    const std::string kind = needed(model, "model")->kind();
    write_model(needed(path, "path"), model_root(kind, model->store()));
  });
}

overtone_status overtone_describe(const overtone_model* model, overtone_values** description) {
  return give_results(description, [&](const Context& /*context*/) {
    Record out = needed(model, "model")->store().record();
    out.set("kind", model->kind());
    out.set("operations", model->operations());
    return out;
  });
}

overtone_status overtone_assess(const overtone_model* model, const double* spectra, int64_t rows,
                                int64_t channels, double level, double* value, double* lower,
                                double* upper, int* in_domain) {
  return guarded([&](const Context& context) {
    const MatrixView x = checked_view(spectra, rows, channels, "spectra");
    const Assessment found = needed(model, "model")->assess(context, x, level);
    if (value != nullptr) std::ranges::copy(found.value, value);
    if (lower != nullptr) std::ranges::copy(found.lower, lower);
    if (upper != nullptr) std::ranges::copy(found.upper, upper);
    if (in_domain != nullptr) std::ranges::copy(found.in_domain, in_domain);
  });
}
