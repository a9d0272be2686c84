#pragma once

#include "core/declaration.h"
#include "methods/shared/classes.h"

namespace overtone {

/// For each row, the label of its largest entry.
Indices winners(MatrixView decisions, const Indices& labels);
/// Turns each row of logarithms, known but for a constant, into probabilities.
Matrix softmax(Matrix decisions);

/// Makes `Base` a classifier: the class with the largest decision value wins.
template <class Base>
class Classifying : public Base {
 public:
  /// samples x classes
  virtual Matrix decide(const Context& context, const Inputs& in) const = 0;
  Indices classify(const Context& context, const Inputs& in) const {
    return winners(decide(context, in), labels_);
  }
  Matrix probabilities(const Context& context, const Inputs& in) const {
    return softmax(decide(context, in));
  }

  /// `dimension` is the name that the rest of the state has for the number of classes.
  template <class Method>
  static void declare_classes(Declaration<Method>& m, const char* dimension,
                              const char* decision_help) {
    m.needs("y", "Each sample's class.");
    m.state("class_codes", &Classifying::labels_, {dimension},
            "The number that stands for each class.");
    m.operation("predict", &Classifying::classify, {"samples"}, "The predicted classes.");
    m.operation("decision_function", &Classifying::decide, {"samples", dimension}, decision_help)
        .help += " In Python, two classes give the second less the first.";
  }

  template <class Method>
  static void declare_probabilities(Declaration<Method>& m) {
    m.operation("predict_proba", &Method::probabilities, {"samples", "classes"},
                "The probability of each class, given that the sample belongs to one of them.");
  }

 protected:
  Classes learn_classes(const Inputs& in, Index fewest = 2) {
    Classes classes(in);
    labels_ = classes.values;
    require(class_count() >= fewest, "needs at least 2 classes; got 1 class");
    require(!this->info().two_classes_only || class_count() == 2,
            "Only binary classification is supported. y has ", class_count(), " classes");
    return classes;
  }
  Index class_count() const { return std::ssize(labels_); }
  void finish_loading() override { require(!labels_.empty(), "has no classes"); }

 private:
  Indices labels_;
};

}  // namespace overtone
