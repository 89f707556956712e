#include "sentences.hpp"

#include "randlang/numeric/parallel.hpp"

namespace randlang::python {
namespace {

using inference::Sentences;

template <class T>
using Table = nb::ndarray<const T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

template <class T>
HeldSentences from_array(const Table<T>& array, bool masks) {
  const auto held = std::make_shared<std::pair<Table<T>, Buffer<std::int64_t>>>(array, array.shape(0) + 1);
  for (std::size_t i = 0; i <= array.shape(0); ++i) held->second[i] = i * array.shape(1);
  HeldSentences sentences{Sentences(std::span(array.data(), array.size()), held->second), held};
  sentences.view.masks = masks;
  return sentences;
}

// Reads sentences of numbers, words and masks.
class Reader {
 public:
  Reader(nb::callable look_up, Symbol words, bool masks)
      : look_up_(std::move(look_up)), words_(words), masks_(masks) {}

  HeldSentences read(nb::handle sentences) {
    const auto held = std::make_shared<std::pair<Buffer<std::int32_t>, Buffer<std::int64_t>>>();
    auto& tokens = held->first;
    auto& offsets = held->second;
    offsets.push_back(0);
    each_item(sentences, [&](nb::handle sentence) {
      poll_interrupt();
      each_item(items(sentence), [&](nb::handle token) { tokens.push_back(number(token)); });
      offsets.push_back(std::ssize(tokens));
      ++sentence_;
    });
    HeldSentences out{Sentences(std::span<const std::int32_t>(tokens), offsets), held, unknown_};
    out.view.masks = masks_;
    out.view.unknowns = true;
    return out;
  }

 private:
  nb::object items(nb::handle sentence) const {
    if (nb::isinstance<nb::str>(sentence)) return sentence.attr("split")();
    nb::object list = nb::hasattr(sentence, "tolist") ? sentence.attr("tolist")() : nb::borrow(sentence);
    if (!nb::isinstance<nb::iterable>(list) || nb::isinstance<nb::bytes>(list)) {
      refuse("sentence ", sentence_, " must be a list of words or a string, not ",
             nb::inst_name(list).c_str());
    }
    return list;
  }

  std::int32_t number(nb::handle token) {
    if (nb::isinstance<nb::str>(token)) return named(token);
    std::int64_t id = inference::kMasked;
    const bool whole = token.is_none() || (PyIndex_Check(token.ptr()) && nb::try_cast(token, id));
    if (!whole || id >= words_ || (id < 0 && !(masks_ && id == inference::kMasked))) {
      refuse("sentence ", sentence_, " holds ", nb::repr(token).c_str(), ", but words go from 0 to ",
             std::int64_t{words_} - 1, whole ? "" : ", as integers");
    }
    return static_cast<std::int32_t>(id);
  }

  std::int32_t named(nb::handle word) {
    if (!seen_.contains(word)) {
      const nb::object id = in_python([&] { return look_up_(word); });
      if (id.is_none()) unknown_.append(word);
      seen_[word] = id.is_none() ? nb::int_(inference::kUnknown) : id;
    }
    return nb::cast<std::int32_t>(seen_[word]);
  }

  nb::callable look_up_;
  Symbol words_;
  bool masks_;
  std::size_t sentence_ = 0;
  nb::dict seen_;
  nb::list unknown_;
};

}  // namespace

void bind_sentences(nb::module_& m) {
  nb::class_<HeldSentences>(m, "Sentences")
      .def_static(
          "from_corpus",
          [](const Corpus& corpus, bool given_trees) { return HeldSentences{{corpus, given_trees}}; },
          nb::keep_alive<0, 1>())
      .def_static("from_array", &from_array<std::int64_t>)
      .def_static("from_array", &from_array<std::int32_t>)
      .def_static("from_array", &from_array<std::uint16_t>)
      .def_static("from_lists",
                  [](nb::handle sentences, nb::callable look_up, Symbol words, bool masks) {
                    return Reader(std::move(look_up), words, masks).read(sentences);
                  })
      .def_prop_ro("offsets",
                   [](const HeldSentences& s) {
                     return Array<const std::int64_t>(s.view.offsets.data(), {s.view.offsets.size()});
                   })
      .def_ro("unknown", &HeldSentences::unknown);
}

}  // namespace randlang::python
