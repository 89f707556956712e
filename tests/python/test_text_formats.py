"""A file is read as what it is, or refused by the name of its format."""

import csv
import io
import json
import pickle
import zipfile

import numpy as np
import pytest

import randlang as rl
from randlang.text import Text, tokenize

SENTENCES = ["The tide is low, said the otter.", "The café was shut."]
PROSE = "\n".join(SENTENCES)
WORDS = [sentence.replace(",", " ,").replace(".", " .").split() for sentence in SENTENCES]
TAGS = ["DT", "NN", "VBZ", "JJ", "PUN", "VBD", "DT", "NN", "PUN"]
PAGE = """<!DOCTYPE html><html><head><title>Home</title><style>p { margin: 1em }</style>
<script>if (a < b) { write("<p>no</p>") }</script></head><body><!-- a note -->
<p class="a">The t<b>i</b>de is <ruby>low<rt>loh</ruby>,<br>said the otter.
<p>The caf&eacute;&nbsp;was shut.</body>"""
TEI = """<?xml version="1.0"?><!DOCTYPE TEI.2 SYSTEM "tei.dtd" [<!ENTITY a "b"> <!ENTITY c "d">]>
<TEI.2><teiHeader><title>Tides</title></teiHeader><text><head>The tide</head><l>is <hi>l</hi>ow,</l>
<fw>12</fw><l>said the ot-
<lb break="no"/>ter.</l><s><w>The</w><w>caf&eacute;</w> <choice><sic>wsa</sic><corr>was</corr></choice>
<title><![CDATA[shut]]></title></s></text></TEI.2>"""


def by_word(line, between="\n", before=""):
    return "".join(
        before + "".join(line(i + 1, word, TAGS[i]) + "\n" for i, word in enumerate(words)) + between
        for words in WORDS
    )


def table(rows, **options):
    file = io.StringIO()
    csv.writer(file, lineterminator="\n", **options).writerows(rows)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def read(tmp_path, content, name="file", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Text.read(tmp_path / name, **options)


SAME_TEXT = [
    ("html", PAGE),
    ("html", '<doc id="1" url="https://example.org" title="Tides">\n' + PROSE + "\n</doc>"),
    ("html", PROSE.replace(" ", "<br />")),
    ("tei", TEI),
    (
        "subtitles",
        f"1\n00:00:01,000 --> 00:00:02,000\n<i>{SENTENCES[0]}</i>\n\n"
        f"2\n00:00:03,000 --> 00:00:04,000\n{{\\an8}}{SENTENCES[1]}\n",
    ),
    ("subtitles", f"WEBVTT\n\nNOTE no\n\nfirst\n00:01.000 --> 00:02.000 align:start\n<v Ann>{PROSE}\n"),
    ("tagged", by_word(lambda i, word, tag: f"{word}/{tag.lower()}").replace("\n", " ")),
    ("tagged", by_word(lambda i, word, tag: f"{word}_{tag}")),
    (
        "conllu",
        by_word(lambda i, word, tag: f"{i}\t{word}\tx\t{tag}\t_\t_\t0\tpunct\t_\t_", before="# text = a\n"),
    ),
    ("vertical", by_word(lambda i, word, tag: f"{word}\t{tag}\tlemma", "</s>\n", "<s>\n")),
    ("vertical", by_word(lambda i, word, tag: f"{word}\t{tag}", "")),
    ("vertical", by_word(lambda i, word, tag: f"{i}\t{word}\tlemma\t{tag}\t0")),
    (
        "vertical",
        "-DOCSTART- -X- O\n\n" + by_word(lambda i, word, tag: f"{word} x {'O' if i > 1 else 'B-LOC'}"),
    ),
    (
        "vertical",
        "#begin document (a); part 0\n" + by_word(lambda i, word, tag: f"a/b  0  {i}  {word}  {tag}  *"),
    ),
    (
        "export",
        by_word(
            lambda i, word, tag: f"{word}\t{tag}\t--\tNK\t500", "#500\tS\t--\t--\t0\n#EOS 1\n", "#BOS 1\n"
        ),
    ),
    ("brackets", by_word(lambda i, word, tag: f"({tag} {word})", "(X (-NONE- *T*) (P -LRB-)))\n", "(S ")),
    ("documents", "".join(json.dumps({"id": "d", "text": sentence}) + "\n" for sentence in SENTENCES)),
    (
        "documents",
        json.dumps([{"url": "u", "content": f"<p>{sentence}</p>"} for sentence in SENTENCES], indent=1),
    ),
    ("marked", "\n<|endoftext|>\n".join(SENTENCES)),
    ("marked", "".join(f"<s> {sentence} </s>\n" for sentence in SENTENCES)),
    ("marked", "".join(f"__label__good {sentence}\n" for sentence in SENTENCES)),
    ("prose", '["The tide is low", said the otter.]\n' + SENTENCES[1]),
    ("csv", table([("id", "text"), *enumerate(SENTENCES)], delimiter="|")),
    ("json", json.dumps(SENTENCES)),
    ("jsonl", "".join(json.dumps({"tokens": words}) + "\n" for words in WORDS)),
    ("csv", table([("id", "Text"), (1, SENTENCES[0].replace(" ", "\n")), (2, SENTENCES[1])])),
    ("csv", table([("review", "stars"), *((sentence, 5) for sentence in SENTENCES)], delimiter=";")),
    (
        "tsv",
        table(
            [("sentence", "label"), *((f'"{sentence}', 1) for sentence in SENTENCES)],
            delimiter="\t",
            quotechar=None,
        ),
    ),
]


@pytest.mark.parametrize(("format", "content"), SAME_TEXT, ids=[name for name, _ in SAME_TEXT])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_each_format_gives_the_same_words_whatever_the_file_is_called(tmp_path, format, content, ending):
    text = read(tmp_path, content.replace("\n", ending), "file.txt")
    assert (text.format, text.most_common()) == (format, Text.from_string(PROSE).most_common())


def test_books_and_documents(tmp_path):
    import pandas as pd

    package = """<package xmlns="http://www.idpf.org/2007/opf"><manifest><item id="a" href="a%201.html"/>
    <item id="b" href="b.html"/><item id="toc" href="toc.html"/></manifest>
    <spine><itemref idref="b"/><itemref idref="a"/></spine></package>"""
    chapters = {"x/a 1.html": f"<p>{SENTENCES[1]}</p>", "x/b.html": SENTENCES[0], "x/toc.html": "Contents"}
    runs = "<w:r><w:t>The ti</w:t></w:r><w:instrText>PAGE</w:instrText><w:t>de</w:t><w:tab/><w:t>{}</w:t>"
    files = {
        "a.epub": zipped({"mimetype": "application/epub+zip", "x/a.opf": package} | chapters),
        "a.docx": zipped({"[Content_Types].xml": "", "word/document.xml": runs.format(PROSE[8:])}),
        "a.odt": zipped(
            {
                "mimetype": "application/vnd.oasis.opendocument.text",
                "content.xml": f"<text:p>{PROSE}</text:p>",
            }
        ),
        "a.md": f"---\ntitle: x\n---\n# The [tide](https://example.org/tide)\n\n1. **is**{PROSE[11:]}",
        "a.parquet": pd.DataFrame({"id": [1, 2], "text": SENTENCES}).to_parquet(),
    }
    for name, content in files.items():
        assert read(tmp_path, content, name).most_common() == Text.from_string(PROSE).most_common(), name
    with pytest.raises(ValueError, match="an EPUB book that is damaged"):
        read(tmp_path, files["a.epub"][:-30])


def test_conllu_gives_the_words_of_the_text(tmp_path):
    rows = [("1-2", "du"), ("1", "de"), ("2", "le"), ("3", "pain"), ("3.1", "est"), None, ("1", "oui")]
    lines = ["\t".join([*row, *"________"]) if row else "" for row in rows]
    assert [word for word, _ in read(tmp_path, "\n".join(lines)).most_common()] == ["du", "pain", "oui"]


@pytest.mark.parametrize(
    ("name", "tokens", "types"),
    [
        ("33_ud.conllu", 2, 2),
        ("37_frequency_list.txt", 45_997, 1_200),
        ("38_documents.jsonl", 8, 6),
        ("40_book.epub", 11, 9),
        ("40_text.txt.xz", 8, 7),
        ("49_produced_by.txt", 4, 4),
    ],
)
def test_hard_cases(data, cli, name, tokens, types):
    summary = json.loads(cli("text", data / "cases" / name, "--json").out)
    assert (summary["tokens"], summary["types"]) == (tokens, types)


def test_a_list_of_counts_has_a_zipf_law_and_no_heaps_curve(data, cli, tmp_path):
    path = data / "cases" / "37_frequency_list.txt"
    summary = Text.read(path).summary()
    assert summary["zipf_exponent"] == pytest.approx(1, abs=0.005) and summary["zipf_error"] is None
    assert summary["heaps"] == [[], []] and "order" in summary["reasons"]["heaps"]
    result = cli("text", path, "--plot", tmp_path / "a.png")
    assert result.status == 0 and "±" not in result.out
    with pytest.raises(ValueError, match="together"):
        Text.read([path, data / "cases" / "22_exact_zipf.txt"])


@pytest.mark.parametrize(
    ("headings", "line"),
    [
        ("", "{word}\t{count}"),
        ("", "{count:15} {word}"),
        ("", "{rank}\t{word}\t{count}"),
        ("rank,word,pos,Frequency\n", '{rank},{word},n,"{count:,}"'),
        ("word;count\n", "{word};{count}"),
    ],
)
def test_lists_of_counts(tmp_path, headings, line):
    counts = {"the": 10**12, "of": 40, "The": 5, "otter": 2, "tide": 1, "--": 1}
    lines = [
        line.format(rank=i + 1, word=word, count=count) for i, (word, count) in enumerate(counts.items())
    ]
    text = read(tmp_path, headings + "\n".join(lines))
    assert text.most_common() == [("the", 10**12 + 5), ("of", 40), ("otter", 2), ("tide", 1)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<?xml version="1.0"?><corpus><s><t word="a"/></s></corpus>', "is an XML file"),
        ("% notes\n\\documentclass{article}\n", "is a LaTeX document"),
        ("'''Otters''' are [[mammal]]s of the [[sea]].{{citation needed|a}}\n", "MediaWiki"),
        ("WARC/1.0\nWARC-Type: conversion\n", "web archive"),
        ("@UTF8\n@Begin\n*CHI:\tmore .\n", "CHAT transcript"),
        ("Date: today\nMessage-ID: <a@b>\n\nHello", "e-mail"),
        ("the" + " 0.25 -0.5" * 25, "word vectors"),
        ("1\tAn otter swam.\n2\tIt dived.\n3\tIt ate.\n", "a table with tabs with no column called text"),
        ("the\tDT\t50\t1.5\nof\tIN\t40\t1.25\nsea\tNN\t7\t0.5\n", "a table with tabs"),
        ("key,N,x,Q2\nab,10,0.1,2.5\ncd,20,0.1,1.5\n", "a CSV table with no column"),
        ("id,tweet\n1,hello\n2,bye\n", "choose one with --column. It has 'id', 'tweet'"),
        ("id,text\n1,hello\n" + "2,bye\n" * 300 + "3,so,long\n", "line 303: 3 cells"),
        ('{"line": 1, "log_prob": -2}\n', "a JSON file with no column called text"),
        ('{"text": "a"}\n{"body": "b"}\n', "line 2: there is no field 'text'"),
        ('{"text": "a"}\n{"text": "b', "line 2: damaged JSON"),
        ("<html><p>a<script>b", "line 1: <script> is never closed"),
        (
            "".join(f"w{i}\t{20_000 - i}\n" for i in range(300)) + "oops\n",
            "line 301: expected a word and its count",
        ),
    ],
    ids=range(17),
)
def test_other_files_are_refused_by_name(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, content)


def test_lists_and_tables_as_people_save_them(tmp_path):
    lines = [f"{40 - i:7} w{i}" for i in range(30)]
    assert read(tmp_path, "\n".join(["     99 ", *lines])).tokens == 765
    assert read(tmp_path, "\n".join([*lines, "765 total"])).tokens == 765
    titled = "Words of 1851\nword,count\n" + "".join(f"w{i},{40 - i}.0\n" for i in range(30))
    assert read(tmp_path, titled).tokens == 765
    with pytest.raises(ValueError, match="line 3: expected a word and its count"):
        read(tmp_path, "word,count\nthe,5\nof,n/a\nsea,1\n")
    assert read(tmp_path, "sep=;\nMy notes\nid;text\n1;so, long\n", "a.csv").tokens == 2


def test_a_column_or_a_format_can_be_chosen(tmp_path):
    numbered = "1\tAn otter swam.\n2\tIt dived.\n3\tIt ate.\n"
    assert read(tmp_path, numbered, column=2).tokens == 7
    assert read(tmp_path, numbered, format="prose").tokens == 10
    assert read(tmp_path, "id,tweet\n1,hello there\n", "a.csv", column="tweet").tokens == 2
    assert read(tmp_path, '{"q": "why not"}', column="q").tokens == 2


@pytest.mark.parametrize(
    "text",
    [
        "(Enter HAMLET) To be (or not) to be.\n",
        "(A preface.)\n\nIt began.\n",
        "( ( a + b ) * c )\n( a )\n( b )\n",
        "Roses are red,\nviolets are blue,\nsugar is sweet,\n",
        "Well, yes\nNo, never\nOh, good\n",
        "\tIt was late.\n\tIt was dark.\n\tIt rained.\n",
        "Chapter 1\nChapter 2\nChapter 3\nChapter 4\nChapter 5\n",
        "Loomings 1\nChowder 9\nNantucket 14\nAhab 30\nSunset 41\n",
        "otters swim\neels hide\notters hide\neels swim\ncats purr\n",
        "3 12\n7 1\n5 9\n2 8\n6 4\n",
        "<unk> said that <unk> was N\n",
        "Models end a text with <|endoftext|> or </s> as a rule.\n",
        "If a < b and b > c, write <p> to open a paragraph.\n",
        "{In braces} he wrote: [so be it].\n",
        '["Never," she said.]\n',
        "1\nIt began at 00:10, and/or so he/she said.\n",
        "# One\nIt was late.\n",
        "To: you\nFrom: me\n\nCome soon.\n",
    ],
)
def test_prose_that_looks_a_little_like_markup_is_prose(tmp_path, text):
    found = read(tmp_path, text)
    assert (found.format, found.tokens) == ("prose", len(tokenize(text)))


@pytest.mark.parametrize("suffix", ["txt", "trees", "jsonl", "parquet", "bin"])
def test_our_corpora_are_read(cli, tmp_path, suffix):
    path = tmp_path / f"corpus.{suffix}"
    cli("sample", "-N", 5, "-x", 0.1, "--sentences", 20, "-o", path)
    words, counts = np.unique(
        rl.Language(rl.Grammar.random(N=5, x=0.1)).sample(20).tokens, return_counts=True
    )
    assert dict(Text.read(path).most_common()) == dict(zip(map(str, words), counts, strict=True))


def test_a_text_pickles(data):
    for name in ("22_exact_zipf.txt", "37_frequency_list.txt"):
        text = Text.read(data / "cases" / name)
        copy = pickle.loads(pickle.dumps(text))
        assert copy.summary() == text.summary() and copy.most_common() == text.most_common()


@pytest.mark.parametrize(
    "content",
    ["Word frequency,\n\nword,count\nthe,100000\nowl,12\n", "sep=;\nword;n\nthe;1e+05\nowl;1.2E+01\n"],
)
def test_counts_under_a_title_or_with_exponents(tmp_path, content):
    assert read(tmp_path, content).most_common() == [("the", 100_000), ("owl", 12)]


def test_a_fraction_with_an_exponent_is_no_count(tmp_path):
    with pytest.raises(ValueError, match="line 4"):
        read(tmp_path, "word,count\nthe,9\nowl,3\nmill,1.55e+01\n")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", '"id"\t"text"\n"1"\t"owl"\n"2"\t"owl"\n'),
        ("a.md", "--- \rtitle: Birds \r--- \rowl owl\r"),
    ],
)
def test_quoted_tabs_and_untidy_front_matter(tmp_path, name, content):
    assert read(tmp_path, content, name).most_common() == [("owl", 2)]


def test_a_value_is_not_taken_for_a_heading(tmp_path):
    with pytest.raises(ValueError, match="no column called 0"):
        read(tmp_path, "id,text\n0,owl\n1,mill\n", "a.csv", column="0")


def test_a_document_with_a_damaged_index_is_named(tmp_path):
    content = zipped({"word/document.xml": "<w:t>owl</w:t>"})
    with pytest.raises(ValueError, match="Word document that is damaged"):
        read(tmp_path, content[:-4] + b"\x7f" + content[-3:], "a.docx")
