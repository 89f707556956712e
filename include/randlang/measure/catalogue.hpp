#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "randlang/measure/measure.hpp"

namespace randlang {

/// One name among the results.
struct Quantity {
  /// A series is a short curve whose point k is also the column NAME_k. In a spectrum and in frequencies, a
  /// missing point counts as 0.
  enum class Kind { number, series, curve, spectrum, frequencies };
  /// What average() has to allow for.
  enum class Averaging {
    plain,
    counted,      ///< an entropy from counts, whose bias all grammars share, and which a few have far lower
    long_tailed,  ///< a few grammars lie far above the rest
    median,       ///< a mean would rest on rare grammars, so the median takes the place of the mean
  };

  const char* name;
  const char* label;        ///< for tables; in a series, {} stands for k
  const char* words = "";   ///< for an axis, if not the label
  const char* symbol = "";  ///< for an axis, in TeX
  Kind kind = Kind::number;
  const char* axis = "";      ///< what a curve runs along
  const char* collapse = "";  ///< the scale that makes it of order 1 as N grows at fixed x and n/N
  bool logarithmic = false;   ///< it is positive and may span decades
  bool shown = true;          ///< false for what only serves another quantity
  Averaging averaging = Averaging::plain;
};

class Survey;
struct ExactInput;
struct RuleUses;

/// A group of quantities, with a function for each method that can give them; the others are null.
struct Observable {
  using Report = std::function<void(Measurements&)>;

  const char* name;
  std::vector<Quantity> quantities;
  /// Attaches its probes before a corpus is read, and returns what to call afterwards, if anything.
  Report (*sampled)(Survey&) = nullptr;
  void (*exact)(const ExactInput&, Measurements&) = nullptr;
  void (*fast)(const RuleUses&, Measurements&) = nullptr;
  bool derivations = true;  ///< whether its probes read more than the words
  bool in_all = true;  ///< false if "all" leaves it out, as it does those that some languages cannot give
};

std::span<const Observable> catalogue();

/// The sizes of a corpus, which belong to no group.
std::span<const Quantity> corpus_sizes();

/// The groups of a selection, in the catalogue's order. An unknown name is refused.
std::vector<const Observable*> observables(const Selection& selection);

/// The quantity of this name, or the series that has this column; null if there is none.
const Quantity* find_quantity(std::string_view column);

/// The numbers, and each point of a series as NAME_k.
std::map<std::string, double> columns_of(const Measurements& results);

}  // namespace randlang
