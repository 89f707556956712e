#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include <algorithm>

#include "common.hpp"
#include "randlang/formats/rlg.hpp"
#include "randlang/formats/rule_text.hpp"
#include "randlang/language/as_rule_list.hpp"
#include "randlang/rules/tangle_limit.hpp"

namespace randlang::python {
namespace {

template <class Make>
nb::bytes bytes_from(const Make& make) {
  const std::string text = without_gil(make);
  return nb::bytes(text.data(), text.size());
}

template <class Value>
nb::bytes saved(const Value& value) {
  return bytes_from([&] { return to_bytes(value); });
}

// A head, and each item of the body with whether it is a word, and the log probability.
using NamedRule = std::tuple<std::string_view, std::vector<std::pair<std::string_view, bool>>, double>;

std::vector<NamedRule> named_rules(const RuleList& list) {
  std::vector<NamedRule> rules;
  for (const Production& rule : list.rules()) {
    auto& body = std::get<1>(rules.emplace_back(list.symbol_names()[rule.head], 0, rule.log_weight));
    for (const Item item : rule.body) {
      body.emplace_back((item.is_word ? list.word_names() : list.symbol_names())[item.id], item.is_word);
    }
  }
  return rules;
}

bool has_undefined(const RuleList& list) {
  std::vector<bool> defined(list.symbol_names().size());
  for (const Production& rule : list.rules()) defined[rule.head] = true;
  return std::ranges::count(defined, false) > 0;
}

RuleList build_rules(const std::vector<NamedRule>& rules, std::string_view start,
                     const std::vector<std::string_view>& words) {
  RuleListBuilder builder;
  for (const std::string_view word : words) builder.word(word);
  for (const auto& [name, items, log_weight] : rules) {
    const Item head = builder.symbol(name);
    std::vector<Item> body;
    body.reserve(items.size());
    for (const auto& [item, is_word] : items)
      body.push_back(is_word ? builder.word(item) : builder.symbol(item));
    builder.add(head, std::move(body), log_weight);
  }
  return builder.build(builder.symbol(start));
}

Corpus corpus_of(const RuleLanguage& language, const Input<std::uint32_t>& steps,
                 const Input<std::int64_t>& offsets) {
  Corpus corpus = language.blank(true);
  const std::span ends = as_span(offsets);
  for (std::size_t i = 1; i < ends.size(); ++i) {
    require(0 <= ends[i - 1] && ends[i - 1] <= ends[i] && std::cmp_less_equal(ends[i], steps.size()),
            "the offsets do not fit the steps");
    corpus.add_derivation({steps.data() + ends[i - 1], steps.data() + ends[i]});
  }
  return corpus;
}

// The members of a corpus that come with rule lists.
void bind_derivations(nb::module_& m) {
  nb::borrow<nb::class_<Corpus>>(nb::type<Corpus>())
      .def_prop_ro("binary", &Corpus::binary)
      .def_prop_ro(
          "rule_list", [](const Corpus& c) { return c.list.get(); },
          nb::sig("def rule_list(self) -> RuleList | None"))
      .def_prop_ro(
          "layered", [](const Corpus& c) { return c.layered.get(); },
          nb::sig("def layered(self) -> LayeredGrammar | None"))
      .def_prop_ro("steps", [](const Corpus& c) { return view(c.steps); })
      .def_prop_ro("step_offsets", [](const Corpus& c) { return view(c.step_offsets); })
      .def("roots", [](const Corpus& c) { return to_numpy(c.roots()); });
  m.def("corpus_of", &corpus_of);
}

}  // namespace

void bind_pcfg(nb::module_& m) {
  nb::class_<RuleList>(m, "RuleList")
      .def_prop_ro("start", [](const RuleList& list) { return list.symbol_names()[list.start()]; })
      .def("named_rules", &named_rules)
      .def("has_undefined", &has_undefined)
      .def("warnings", &RuleList::warnings, ReleaseGil())
      .def("with_start", &RuleList::with_start, ReleaseGil())
      .def("text", [](const RuleList& list) { return bytes_from([&] { return write_rules(list); }); });

  nb::class_<RuleLanguage, Source>(m, "RuleLanguage")
      .def(nb::init<const RuleList&>(), ReleaseGil())
      .def(nb::init<const LayeredGrammar&>(), ReleaseGil())
      .def_prop_ro("rule_list", &RuleLanguage::list)
      .def_prop_ro("layered", &RuleLanguage::layered, nb::sig("def layered(self) -> LayeredGrammar | None"))
      .def("reweighted",
           [](const RuleLanguage& language, const Input<double>& weights) {
             return without_gil([&] { return language.reweighted(as_span(weights)); });
           })
      .def_prop_ro("ending_probability", &RuleLanguage::ending_probability)
      .def("conditioned", &RuleLanguage::conditioned, ReleaseGil());

  m.def("read_rules", [](const nb::bytes& data, std::string_view file) {
    const std::string_view text(data.c_str(), data.size());
    std::vector<std::string> warnings;
    RuleList list = without_gil([&] { return read_rules(text, file, &warnings); });
    return std::pair(std::move(list), std::move(warnings));
  });
  m.def(
      "language_unless_tangled",
      [](const RuleList& list) {
        const TangleLimit limit;
        return RuleLanguage(list);
      },
      ReleaseGil());
  m.def("build_rules", &build_rules);
  bind_derivations(m);
  m.def("as_rule_list", &as_rule_list, ReleaseGil());

  m.def("storage_magic", [] { return nb::bytes(kStorageMagic.data(), kStorageMagic.size()); });
  m.def("to_bytes", &saved<Grammar>).def("to_bytes", &saved<Language>).def("to_bytes", &saved<RuleLanguage>);
  m.def("from_bytes", [](const nb::bytes& data) {
    const std::string_view bytes(data.c_str(), data.size());
    return without_gil([&] { return from_bytes(bytes); });
  });
}

}  // namespace randlang::python
