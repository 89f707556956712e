#include "randlang/measure/averages.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "randlang/measure/catalogue.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/random.hpp"
#include "randlang/numeric/student.hpp"

namespace randlang {
namespace {

double sum(std::span<const double> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

using Column = std::span<const double>;
using Averaging = Quantity::Averaging;

bool is_whole(Column values) {
  return !values.empty() && std::ranges::none_of(values, [](double value) { return std::isnan(value); });
}

double mean_of(Column values) { return sum(values) / values.size(); }

double central_moment(Column values, int power) {
  const double mean = mean_of(values);
  double total = 0;
  for (const double value : values)
    total += (value - mean) * (value - mean) * (power == 3 ? value - mean : 1);
  return total / values.size();
}

double quantile(Column column, double share) {
  std::vector<double> values(column.begin(), column.end());
  const double place = share * (values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::ranges::nth_element(values, below);
  return place == std::floor(place)
             ? *below
             : std::lerp(*below, *std::min_element(below + 1, values.end()), place - std::floor(place));
}

// Two errors reach the order statistics that hold the true median 95 times in 100, whatever the law is.
// That takes six values.
Estimate covering_median(Column column) {
  std::vector<double> values(column.begin(), column.end());
  std::ranges::sort(values);
  const double count = values.size(), median = quantile(values, 0.5);
  const auto rank = static_cast<std::size_t>(std::max(0.0, (count + 1) / 2 - 0.98 * std::sqrt(count)));
  if (rank == 0) return {median, NAN};
  return {median, std::max(median - values[rank - 1], values[values.size() - rank] - median) / 2};
}

// The columns of one average.
class Grammars {
 public:
  explicit Grammars(const std::map<std::string, Column>& columns) : columns_(columns) {}

  // Empty unless every grammar has the number.
  Column operator[](const std::string& name) const {
    const auto found = columns_.find(name);
    return found != columns_.end() && is_whole(found->second) ? found->second : Column{};
  }

  // Nothing if the mean rests on rare grammars.
  std::optional<Estimate> estimate(const std::string& name) const {
    const Column values = (*this)[name];
    const std::size_t count = columns_.at(name).size();
    const bool ensemble_binder = name == "binder" && count > 1 && columns_.contains("symbol_moment_4");
    if (values.empty() && !ensemble_binder) return Estimate{NAN, NAN};
    if (count == 1) return mean_over_grammars(values, (*this)[name + "_error"]);
    if ((ensemble_binder || name == "symbol_moment_4") && !symbols_are_even()) return std::nullopt;
    if (name == "participation" && !(*this)["participation_integrated"].empty())
      return estimate("participation_integrated");

    const Quantity* quantity = find_quantity(name);
    const Averaging averaging = quantity ? quantity->averaging : Averaging::plain;
    if (averaging == Averaging::median) return covering_median(values);
    if (!ensemble_binder && rests_on_few(values)) return std::nullopt;
    Estimate mean = ensemble_binder ? binder_estimate() : covering_mean(values, (*this)[name + "_error"]);
    // A sample that lacks the far grammars shows no skew either, so this allowance cannot wait for the data.
    const double tail = averaging == Averaging::long_tailed ? 2 : averaging == Averaging::counted ? 0.5 : 0;
    mean.error *= 1 + tail * std::sqrt(std::min(count / 20.0, 20.0 / count));
    mean.error = std::hypot(mean.error, bias(name, averaging), unseen_memory(name));
    return mean;
  }

 private:
  // Positive values whose spread is over twice their mean, and too few to bound that mean.
  static bool rests_on_few(Column values) {
    const double spread = central_moment(values, 2) / std::pow(mean_of(values), 2);
    return spread > 4 && values.size() < 30 * (1 + spread) && std::ranges::min(values) > 0;
  }

  // Below about x = 1 the fourth moment rests on the grammars in which one symbol takes over. There may be
  // one in thousands, and no sample shows that it lacks them. But the second moment, near N^(1/2x − 4) / 2,
  // tells x.
  bool symbols_are_even() const {
    const Column N = (*this)["hidden_symbols"], second = (*this)["symbol_moment_2"];
    return !N.empty() && !second.empty() && 4 * mean_of(second) < std::pow(mean_of(N), -10.0 / 3);
  }

  Estimate binder_estimate() const {
    const Column second = (*this)["symbol_moment_2"], fourth = (*this)["symbol_moment_4"];
    if (second.empty() || fourth.empty()) return {NAN, NAN};
    // A ratio has no error unless its denominator is clear of zero.
    const Estimate below = covering_mean(second);
    if (below.value < 3 * below.error) return {NAN, NAN};
    const double above = mean_of(fourth);
    std::vector<double> influences(second.size());
    for (std::size_t i = 0; i < second.size(); ++i)
      influences[i] = fourth[i] - 2 * above * second[i] / below.value;
    return {binder(second, fourth).value, covering_mean(influences).error / (3 * below.value * below.value)};
  }

  // A rare cold grammar has symbols that it hardly leaves, and keeps a few tenths of a nat at every distance.
  // Far apart that is most of the mean, so this is what one such grammar would add.
  double unseen_memory(const std::string& name) const {
    const Column nearest = (*this)["word_information_1"];
    if (nearest.empty() || !name.starts_with("word_information_") || name == "word_information_1") return 0;
    return std::clamp(mean_of(nearest), 0.0, 0.2) / nearest.size();
  }

  // What all grammars share, and their number does not reduce.
  double bias(const std::string& name, Averaging averaging) const {
    if (const Column biases = (*this)[name + "_bias"]; !biases.empty()) return mean_of(biases);
    // Stored rows may lack the columns that would tell, so these take the worst case.
    const bool from_corpora = !(*this)["sentences"].empty() || !(*this)["sampled_sentences"].empty();
    if (averaging == Averaging::counted && from_corpora) return 0.05;
    const Column values = (*this)[name];
    return name == "participation" && mean_of(values) < 1e-3 ? std::sqrt(central_moment(values, 2)) : 0;
  }

  const std::map<std::string, Column>& columns_;
};

}  // namespace

std::uint64_t replica_seed(std::uint64_t seed, std::uint64_t replica) {
  // 63 bits fit the signed integers of any table.
  return replica == 0 ? seed : derive(mix(seed_key(seed)), replica) >> 1;
}

Estimate mean_over_grammars(std::span<const double> values, std::span<const double> errors) {
  require(!values.empty(), "there is no value to average");
  require(errors.empty() || errors.size() == values.size(), "give one error for each value");
  const double count = values.size(), mean = sum(values) / count;
  double spread = 0;
  for (const double value : values) spread += (value - mean) * (value - mean);
  const double between = count > 1 ? spread / (count * (count - 1)) : NAN;
  const double within =
      errors.empty() ? NAN : std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0);
  return {mean, std::sqrt(std::fmax(between, within / (count * count)))};
}

Estimate binder(std::span<const double> second_moments, std::span<const double> fourth_moments) {
  require(!second_moments.empty() && second_moments.size() == fourth_moments.size(),
          "give both moments for each grammar");
  const auto of_sums = [](double second, double fourth, double count) {
    return second > 0 ? 1 - count * fourth / (3 * second * second) : NAN;
  };
  const double count = second_moments.size(), second = sum(second_moments), fourth = sum(fourth_moments);
  std::vector<double> without_one(second_moments.size());
  for (std::size_t i = 0; i < second_moments.size(); ++i) {
    without_one[i] = of_sums(second - second_moments[i], fourth - fourth_moments[i], count - 1);
  }
  return {of_sums(second, fourth, count), (count - 1) * mean_over_grammars(without_one).error};
}

Estimate covering_mean(std::span<const double> values, std::span<const double> errors) {
  Estimate mean = mean_over_grammars(values, errors);
  if (values.size() == 1) return mean;
  // Edgeworth's term for a two-sided interval is 1.2 skew² / n, and a sample understates its skew.
  const double variance = central_moment(values, 2),
               skew = central_moment(values, 3) / (variance * std::sqrt(variance));
  mean.error *=
      student_factor(values.size() - 1.0) * (std::isfinite(skew) ? 1 + 2 * skew * skew / values.size() : 1);
  return mean;
}

bool is_companion(std::string_view column) {
  const auto ends = {"_error", "_bias", "_median", "_low", "_high"};
  return std::ranges::any_of(ends, [&](const char* end) { return column.ends_with(end); });
}

std::map<std::string, double> average(const std::map<std::string, std::span<const double>>& columns) {
  for (const auto& [name, values] : columns) {
    require(!values.empty() && values.size() == columns.begin()->second.size(),
            "every column needs one number for each grammar, and ", name, " has ", values.size());
  }
  const Grammars grammars(columns);
  std::map<std::string, double> out;
  for (const auto& [name, values] : columns) {
    if (is_companion(name)) continue;
    const std::optional<Estimate> mean = grammars.estimate(name);
    out[name] = mean ? mean->value : NAN;
    out[name + "_error"] = mean ? mean->error : NAN;
    if (mean || !is_whole(values)) continue;
    out[name + "_low"] = quantile(values, 0.25);
    out[name + "_median"] = quantile(values, 0.5);
    out[name + "_high"] = quantile(values, 0.75);
  }
  return out;
}

}  // namespace randlang
