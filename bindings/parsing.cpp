#include "common.hpp"
#include "randlang/language/rule_language.hpp"
#include "randlang/rules/for_parsing.hpp"
#include "randlang/text/treebank_parsing.hpp"
#include "sentences.hpp"

namespace randlang::python {

void bind_parsing(nb::module_& m) {
  m.attr("ANY_CLASS") = std::string(kAnyClass);
  m.def("bracketed_trees", &bracketed_trees, ReleaseGil());
  m.def(
      "parsing_language",
      [](const Treebank& bank, const std::vector<std::vector<std::string>>& classes) {
        return RuleLanguage(parsing_grammar(bank, classes));
      },
      ReleaseGil());
  m.def("in_treebank_labels",
        [](const RuleList& list, const Derivation& derivation, const std::vector<std::string>& words) {
          return in_treebank_labels(list, derivation, words);
        });
  nb::class_<BracketCounts>(m, "BracketCounts")
      .def_ro("gold", &BracketCounts::gold)
      .def_ro("proposed", &BracketCounts::proposed)
      .def_ro("labelled", &BracketCounts::labelled)
      .def_ro("unlabelled", &BracketCounts::unlabelled)
      .def_ro("words", &BracketCounts::words)
      .def_ro("tagged", &BracketCounts::tagged)
      .def_ro("right_tags", &BracketCounts::right_tags);
  // Masks and unknown words come as numbers from `words` on.
  m.def("words_of", [](const HeldSentences& sentences, Symbol words) {
    std::vector<Symbol> all;
    for (std::size_t i = 0; i < sentences.view.size(); ++i) {
      for (std::size_t j = 0; j < sentences.view.length(i); ++j)
        all.push_back(sentences.view.word(i, j, words));
    }
    return to_numpy(std::move(all));
  });
  m.def("parseval", &parseval, ReleaseGil());
}

}  // namespace randlang::python
